// Reads a document's stored record; segment/stored.py describes the layout. A snippet needs little
// of a long text, so pages are decompressed only as far as they are asked for.
#pragma once

#include <array>
#include <vector>

#include "checked_file.hpp"

namespace freshdex {

// The stored records of a segment, and the names of their fields.
struct StoredRecords {
  static constexpr size_t kPage = 8192;
  Section records, pages, data;
  std::vector<std::string> names;

  // Reading a record takes three loads, each of which waits for the last. Call these in turn for
  // several records, and their loads overlap.
  void prefetch_bounds(u32 row) const { records.prefetch(8 * size_t(row), 1); }
  void prefetch_page(u32 row) const {
    size_t page = bounds(records, row).first / kPage;
    if (8 * (page + 1) < pages.size) data.prefetch(bounds(pages, page).first, 16);
  }

  static std::pair<size_t, size_t> bounds(const Section& starts, size_t index) {
    const u8* both = starts.span(8 * index, 16);
    return {load<u64>(both), load<u64>(both + 8)};
  }
};

// Goes on decoding an LZ4 block from `from`, of which `start` has `size` bytes, until it has
// `wanted` or more. Returns how many. liblz4 can stop early too, but its Python binding can't.
// Any input is safe. Up to 32 bytes more are read, and written.
inline size_t decompress_part(const u8*& from, const u8* in_end, char* const start, size_t size,
                              size_t wanted) {
  struct Chunk {
    char bytes[16];
  };
  const u8* in = from;
  auto read_length = [&](size_t length) {
    for (bool goes_on = length == 15; goes_on && in < in_end; goes_on = *in++ == 255) length += *in;
    return length;
  };
  char *out = start + size, *const limit = start + StoredRecords::kPage;
  while (out < start + wanted && in < in_end) {
    u8 token = *in++;
    // Nearly all sequences are short, and far from any end.
    if (size_t literals = token >> 4, length = token % 16 + 4;
        literals < 15 && length < 19 && in + 17 < in_end && out + 32 < limit) {
      size_t distance = load<u16>(in + literals);
      if (distance >= 16 && distance <= size_t(out - start) + literals) {
        store(out, load<Chunk>(in));
        out += literals, in += literals + 2;
        store(out, load<Chunk>(out - distance));
        if (length > 16) store(out + 16, load<u16>(out + 16 - distance));
        out += length;
        continue;
      }
    }
    size_t literals = read_length(token >> 4);
    if (in + literals > in_end || out + literals > limit) break;
    store(out, load<Chunk>(in));
    for (size_t at = 16; at < literals; at += 16) store(out + at, load<Chunk>(in + at));
    in += literals, out += literals;
    if (in == in_end) break;
    size_t distance = load<u16>(in);
    in += 2;
    size_t length = read_length(token & 15) + 4;
    if (distance - 1 >= size_t(out - start) || out + length > limit) break;
    const char* source = out - distance;
    if (distance >= 16) {
      store(out, load<Chunk>(source));
      store(out + 16, load<Chunk>(source + 16));
      for (size_t at = 32; at < length; at += 16) store(out + at, load<Chunk>(source + at));
    } else {
      for (size_t at = 0; at < length; ++at) out[at] = source[at];
    }
    out += length;
  }
  from = in;
  return size_t(out - start);
}

class StoredRecord {
 public:
  StoredRecord(const StoredRecords& stored, u32 row) : stored_(&stored) {
    auto [start, end] = StoredRecords::bounds(stored.records, row);
    first_page_ = start / kPage;
    end_ = end - first_page_ * kPage;
    progress_.resize((end_ + kPage - 1) / kPage);
    const char* base = memory_.room(progress_.size() * kPage);
    size_t at = start % kPage;
    fields_.resize(stored.names.size());
    for (std::string_view& field : fields_) {
      size_t stop = &field == &fields_.back() ? end_ : find_separator(at);
      field = {base + at, stop - at};
      at = std::min(stop + 1, end_);
    }
  }

  // Empty if the segment lacks the field.
  std::string_view field(std::string_view name) { return loaded(unloaded(name)); }

  // Of this, only the parts that have been through `loaded` may be read.
  std::string_view unloaded(std::string_view name) const {
    for (size_t place = 0; place < fields_.size(); ++place)
      if (stored_->names[place] == name) return fields_[place];
    return {memory_.data(), 0};
  }

  std::string_view loaded(std::string_view part) {
    size_t start = size_t(part.data() - memory_.data()), end = start + part.size();
    for (size_t page = start / kPage; start < end && page * kPage < end; ++page)
      load_page(page, std::min(kPage, end - page * kPage));
    return part;
  }

 private:
  static constexpr size_t kPage = StoredRecords::kPage, kStep = 256;

  // How much of a page has been read, and how much that gave.
  struct Progress {
    u32 read = 0, written = 0;
  };

  size_t find_separator(size_t at) {
    while (at < end_) {
      size_t page = at / kPage, wanted = std::min({end_, at + kStep, (page + 1) * kPage});
      load_page(page, wanted - page * kPage);
      std::string_view known(memory_.data(),
                             std::min(end_, page * kPage + progress_[page].written));
      if (size_t found = known.find('\xff', at); found != known.npos) return found;
      at = known.size();
    }
    return end_;
  }

  // Decodes at least the first `wanted` bytes.
  void load_page(size_t page, size_t wanted) {
    auto& [read, written] = progress_[page];
    if (written >= wanted) return;
    const Section& data = stored_->data;
    auto [from, to] = StoredRecords::bounds(stored_->pages, first_page_ + page);
    if (to > data.size || from > to) data.file->fail();
    const u8 *start = data.unverified(from), *in = start + read;
    char* out = memory_.data() + page * kPage;
    // The decoder writes past the page's end, where the next may be loaded already.
    auto next = load<std::array<char, kPadding>>(out + kPage);
    size_t size = decompress_part(in, start + (to - from), out, written, wanted);
    store(out + kPage, next);
    if (size < wanted) data.file->fail();
    data.span(from + read, size_t(in - start) - read);  // only now is it known how much to verify
    read = u32(in - start), written = u32(size);
  }

  const StoredRecords* stored_;
  size_t first_page_, end_;  // `end_` counts from that page's start, as `memory_` does
  Buffer<char> memory_;
  std::vector<Progress> progress_;
  std::vector<std::string_view> fields_;
};

}  // namespace freshdex
