// Reads the text that a segment keeps for results; segment/stored.py draws the layout.
#pragma once

#include <array>

#include "checked_file.hpp"
#include "deadline.hpp"

namespace freshdex {

constexpr size_t kStoredPage = 8192;

// Id, URL, title, description and text.
using StoredFields = std::array<std::string_view, 5>;

class StoredText {
 public:
  StoredText(Section records, Section pages, Section data)
      : records_(records), pages_(pages), data_(data) {}

  // The fields lie in `buffer`.
  StoredFields read(u32 document, Bytes& buffer) const {
    auto [start, end] = bounds(records_, document);
    size_t first_page = start / kStoredPage, skipped = first_page * kStoredPage;
    buffer.clear();
    u8* out = buffer.room(end - skipped + kStoredPage);
    for (size_t page = first_page; page * kStoredPage < end; ++page) {
      auto [from, to] = bounds(pages_, page);
      size_t wanted = std::min(kStoredPage, end - page * kStoredPage);
      expand(data_.span(from, to - from), out + page * kStoredPage - skipped, wanted);
    }
    std::string_view rest(reinterpret_cast<const char*>(out) + start - skipped, end - start);
    StoredFields fields;
    for (size_t field = 0; field + 1 < fields.size(); ++field) {
      fields[field] = rest.substr(0, rest.find('\xff'));
      rest.remove_prefix(fields[field].size() + 1);
    }
    fields.back() = rest;
    return fields;
  }

 private:
  static std::pair<size_t, size_t> bounds(const Section& starts, size_t index) {
    const u8* both = starts.span(8 * index, 16);
    return {load<u64>(both), load<u64>(both + 8)};
  }

  // At least the first `wanted` bytes of an LZ4 block. Python's binding could neither stop there
  // nor be called without the GIL. Copies run over into the padding.
  static void expand(const u8* in, u8* out, size_t wanted) {
    spend(wanted / 512);
    auto read_length = [&](size_t length) {
      if (length == 15) do
          length += *in;
        while (*in++ == 255);
      return length;
    };
    for (const u8* end = out + wanted; out < end;) {
      u8 token = *in++;
      size_t literals = read_length(token / 16);
      copy_in_steps<16>(out, in, literals);
      in += literals;
      if ((out += literals) >= end) return;
      size_t distance = load<u16>(in);
      in += 2;
      size_t repeated = read_length(token % 16) + 4;
      if (distance >= 16)
        copy_in_steps<16>(out, out - distance, repeated);
      else
        copy_in_steps<1>(out, out - distance, repeated);
      out += repeated;
    }
  }

  template <size_t kStep>
  static void copy_in_steps(u8* to, const u8* from, size_t count) {
    size_t done = 0;
    do std::memcpy(to + done, from + done, kStep);
    while ((done += kStep) < count);
  }

  Section records_, pages_, data_;
};

}  // namespace freshdex
