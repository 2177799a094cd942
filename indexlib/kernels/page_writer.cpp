#include "page_writer.hpp"

#include "code_block.hpp"
#include "converting.hpp"
#include "markdown_blocks.hpp"
#include "outline_builder.hpp"

namespace freshdex {
namespace {

constexpr u32 kNone = ElementTree::kNone;
constexpr u32 kLongestHeading = 1000;  // anything longer is a tag that was never closed
constexpr size_t kLongestUrl = 2000, kLongestRepeatedCell = 200;
// Links and spanning cells are written more than once, so a small page could make endless Markdown.
constexpr std::ptrdiff_t kRepeatedPerPage = 1 << 20, kRepeatedPerElement = 200;

// Words go straight into the text. When a block ends, its part of the text and the styles that
// were noted on the way are written as Markdown.
class PageWriter {
 public:
  PageWriter(const ElementTree& tree, const PagePolicy& policy)
      : tree_(tree),
        policy_(policy),
        measures_(tree),
        outline_(tree, measures_, text_, markdown_.out),
        code_(tree, text_) {
    text_.reserve(measures_.size(0) + measures_.size(0) / 4);
    markdown_.out.reserve(2 * size_t(measures_.size(0)));
  }

  void write(u32 part) {
    tree_.walk(
        part, [&](u32 element) { open(element); }, [&](std::string_view piece) { add(piece); },
        [&](u32 element) { close(element); });
    end_block();
  }

  WrittenPage finish() {
    outline_.close_all();
    WrittenPage page{std::move(text_), std::move(markdown_.out), {}, std::move(withheld_)};
    for (PageSection section : outline_.sections) {
      if (section.text_end <= section.text_start) continue;
      if (section.markdown_end <= section.markdown_start) continue;
      // Leave out the blank line before it, and the line feed after it.
      size_t first = page.markdown.find_first_not_of("> ", section.markdown_start);
      if (page.markdown[first] == '\n') section.markdown_start = first + 1;
      section.text_end -= page.text[section.text_end - 1] == '\n';
      --section.markdown_end;
      section.heading_end = std::min(section.heading_end, section.text_end);
      page.sections.push_back(section);
    }
    if (!page.text.empty()) page.text.pop_back();
    if (!page.markdown.empty()) page.markdown.pop_back();
    for (auto& [start, end] : page.withheld) {
      end = std::min(end, page.text.size());
      start = std::min(start, end);
    }
    return page;
  }

 private:
  enum Gap { kNoGap, kSpace, kBar, kNewLine };

  // What to undo when an element ends.
  struct Frame {
    u32 element;
    enum Kind { kStyle, kHeading, kTerm, kList, kContainer, kTable, kRow, kCell } kind;
    Style style;
  };
  struct List {
    u32 element, number;
    bool is_marked, is_numbered;
  };
  struct Table {
    u32 element;
    TableLayout layout;
    TableLayout::Spans spans = {};
    std::vector<std::string> spanning = {};  // by column, the Markdown to repeat in later rows
    u32 row = 0, column = 0;
    size_t row_start = 0;     // in the text
    bool is_in_line = false;  // it lies in a cell of a table that is written as lines
  };

  void open(u32 element) {
    u32 traits = tree_.traits(element);
    if (code_.is_open()) return open_in_code(element, traits);
    if (traits & trait::line_break) return break_line();
    add(tree_.before(element));
    if (!traits) return;
    if (traits & trait::withheld && withholding_ == kNone) begin_withholding(element);
    if (traits & ~kInlineTraits && !is_flat()) open_block(element, traits);
    if (traits & kStyleTraits && !code_.is_open()) open_style(element, traits);
  }

  void close(u32 element) {
    u32 traits = tree_.traits(element);
    if (code_.is_open() && !code_.is(element)) return close_in_code(element);
    if (code_.is(element)) end_code_block(element);
    if (traits & trait::image) add(tree_.after(element));
    if (element == withholding_) end_withholding();
    for (; !frames_.empty() && frames_.back().element == element; frames_.pop_back())
      close_frame(frames_.back());
    if (outline_.awaits(element)) {
      break_block();
      outline_.close(element);
    }
    if (!(traits & trait::image)) add(tree_.after(element));
  }

  static constexpr u32 kStyleTraits = trait::code | trait::code_block | trait::signature |
                                      trait::strong | trait::emphasis | trait::struck |
                                      trait::link | trait::image;
  static constexpr u32 kInlineTraits = (kStyleTraits & ~trait::code_block) | trait::block |
                                       trait::apart | trait::withheld | trait::spreads;

  // Within a heading or a cell, blocks are only set apart by spaces.
  bool is_flat() const { return heading_level_ || in_grid_cell_; }
  void push(u32 element, Frame::Kind kind) { frames_.push_back({element, kind, style_}); }

  void open_block(u32 element, u32 traits) {
    if (traits & trait::code_block) return begin_code_block(element);
    if (traits & (trait::row | trait::cell)) return open_table_part(element, traits);
    if (in_line_cell_ && !(traits & trait::table)) return;
    if (traits & (trait::contents | trait::list | trait::table) && outline_.is_contents(element)) {
      end_block();
      outline_.add_contents(element);
    }
    u32 size = measures_.size(element);
    bool is_short = size && size <= kLongestHeading && !measures_.holds(element, trait::code_block);
    if (traits & trait::heading && is_short) {
      end_block();
      push(element, Frame::kHeading);
      heading_level_ = outline_.add_heading(element);
      style_.stress = heading_level_ ? Style::kPlain : Style::kStrong;
    } else if (traits & trait::term) {
      end_block();
      push(element, Frame::kTerm);
      if (!measures_.holds(element, trait::heading)) outline_.add_term(element);
      if (is_short && !measures_.is_linked(element, 90)) style_.stress = Style::kStrong;
    } else if (traits & trait::title) {
      end_block();
      outline_.add_title(element);
    } else if (traits & trait::list) {
      open_list(element);
    } else if (traits & trait::item) {
      open_item(element);
    } else if (traits & trait::quote && markdown_.can_nest()) {
      end_block();
      push(element, Frame::kContainer);
      markdown_.open_quote();
    } else if (traits & trait::table && size) {
      end_block();
      push(element, Frame::kTable);
      tables_.push_back({element, TableLayout(tree_, measures_, element)});
      tables_.back().is_in_line = std::exchange(in_line_cell_, false);
      in_row_ = false;
    } else if (traits & trait::rule) {
      end_block();
      rule_after_ = markdown_.out.size();
    }
  }

  void close_frame(const Frame& frame) {
    if (frame.kind == Frame::kCell) {
      close_cell(frame.element);
    } else if (frame.kind != Frame::kStyle) {
      end_block();
    }
    if (frame.kind == Frame::kHeading) heading_level_ = 0;
    if (frame.kind == Frame::kList) lists_.pop_back();
    if (frame.kind == Frame::kContainer) markdown_.close_container();
    if (frame.kind == Frame::kRow) close_row();
    if (frame.kind == Frame::kTable) {
      in_row_ = in_line_cell_ = tables_.back().is_in_line;
      tables_.pop_back();
    }
    if (frame.element == signature_) signature_ = kNone;
    style_ = frame.style;
  }

  void open_style(u32 element, u32 traits) {
    if (!measures_.size(element)) return;
    push(element, Frame::kStyle);
    if (traits & trait::signature && signature_ == kNone) signature_ = element;
    if (traits & (trait::code | trait::code_block | trait::signature)) {
      style_.is_code = true;
    } else if (traits & trait::link) {
      auto reference = tree_.attribute(element, "href").value_or("");
      bool is_permalink = heading_level_ && reference.substr(0, 1) == "#";
      if (!reference.empty() && !is_permalink && signature_ == kNone) style_.link = url(reference);
    } else if (traits & trait::image) {
      auto source = tree_.attribute(element, "src").value_or("");
      if (!source.empty() && !style_.is_code) style_.image = url(source);
    } else if (!style_.stress && !style_.link && !style_.is_code && !heading_level_) {
      style_.stress = traits & trait::strong     ? Style::kStrong
                      : traits & trait::emphasis ? Style::kEmphasis
                                                 : Style::kStruck;
    }
  }

  // The reference's place in `urls_`, or 0.
  u32 url(std::string_view reference) {
    if (reference.size() > kLongestUrl || repeatable_ < 0) return 0;
    size_t mark = std::min(reference.find('#'), reference.size());
    auto [page, is_new] = pages_.try_emplace(reference.substr(0, mark));
    if (is_new) write_destination(page->second, policy_.url_of(page->first));
    if (page->second.empty() || page->second.size() > kLongestUrl) return 0;
    std::string& whole = urls_.emplace_back();
    whole.reserve(page->second.size() + reference.size() - mark);
    whole = page->second;
    if (mark + 1 < reference.size()) write_destination(whole, reference.substr(mark));
    repeatable_ -= std::ptrdiff_t(whole.size());
    return u32(urls_.size() - 1);
  }

  // Lists

  void open_list(u32 element) {
    end_block();
    push(element, Frame::kList);
    // A list of whole sections only arranges them.
    bool is_numbered = tree_.tag(element) == "ol";
    bool is_marked = is_numbered || !measures_.holds(element, trait::heading);
    lists_.push_back(
        {element, number_in(tree_, element, "start", 1, kHighestNumber), is_marked, is_numbered});
  }

  void open_item(u32 element) {
    end_block();
    outline_.add_entry(element);
    List loose{0, 0, true, false}, &list = lists_.empty() ? loose : lists_.back();
    if (!list.is_marked || !markdown_.can_nest()) return;
    push(element, Frame::kContainer);
    if (!list.is_numbered) return markdown_.open_item("- ", list.element);
    list.number = number_in(tree_, element, "value", list.number, kHighestNumber);
    markdown_.open_item(std::to_string(list.number++) + ". ", list.element);
  }
  static constexpr u32 kHighestNumber = 999'999'999;

  // Tables

  void open_table_part(u32 element, u32 traits) {
    auto kind = tables_.empty() ? TableLayout::kBlocks : tables_.back().layout.kind;
    if (traits & trait::row) {
      if (in_line_cell_) return;
      end_block();
      if (kind == TableLayout::kGrid) begin_grid_row(tables_.back());
      outline_.add_entry(element);
      if (kind != TableLayout::kBlocks) push(element, Frame::kRow), in_row_ = true;
    } else if (kind != TableLayout::kBlocks && in_row_ && !in_line_cell_) {
      push(element, Frame::kCell);
      (kind == TableLayout::kGrid ? in_grid_cell_ : in_line_cell_) = true;
      gap_ = kBar;
    }
  }

  void begin_grid_row(Table& table) {
    table.row_start = text_.size();
    table.column = 0;
    if (table.row || table.layout.has_header) return;
    markdown_.begin_block();
    write_row_of("  |", table);
    markdown_.begin_line();
    write_row_of(" --- |", table);
  }

  void write_row_of(std::string_view cell, const Table& table) {
    markdown_.out += '|';
    for (u32 column = 0; column < table.layout.columns; ++column) markdown_.out += cell;
    markdown_.out += '\n';
  }

  // Fills the columns up to `end` that have no cell of their own in this row.
  void fill_row(Table& table, u32 end) {
    for (; table.column < end; ++table.column) {
      bool repeats = table.spans.covers(table.column, table.row) && repeatable_ > 0 &&
                     table.column < table.spanning.size();
      std::string_view cell = repeats ? std::string_view(table.spanning[table.column]) : "";
      repeatable_ -= std::ptrdiff_t(cell.size()) + 3;
      row_.append(" ").append(cell) += " |";
    }
  }

  void close_cell(u32 cell) {
    outline_.end_line();
    in_line_cell_ = false;
    if (!std::exchange(in_grid_cell_, false)) return;
    Table& table = tables_.back();
    u32 column = table.column;
    while (repeatable_ > 0 && table.spans.covers(column, table.row)) ++column;
    fill_row(table, column);
    size_t start = (row_ += ' ').size();
    write_block(row_, Place::kCell);
    u32 end = repeatable_ > 0 ? table.spans.place(tree_, cell, column, table.row) : column + 1;
    if (table.spans.covers(column, table.row + 1)) {
      table.spanning.resize(std::max<size_t>(table.spanning.size(), end));
      std::fill(table.spanning.begin() + column, table.spanning.begin() + end, "");
      if (row_.size() - start <= kLongestRepeatedCell) table.spanning[column] = row_.substr(start);
    }
    row_ += " |";
    table.column = column + 1;
    fill_row(table, end);
  }

  void close_row() {
    in_row_ = false;
    Table& table = tables_.back();
    if (table.layout.kind != TableLayout::kGrid) return;
    bool is_header = !table.row && table.layout.has_header;
    bool has_text = text_.size() > table.row_start;
    if (is_header || (has_text && repeatable_ > 0)) fill_row(table, table.layout.columns);
    if (is_header || has_text) {
      is_header ? markdown_.begin_block() : markdown_.begin_line();
      markdown_.out.append("|").append(row_) += '\n';
    }
    if (is_header) {
      markdown_.begin_line();
      write_row_of(" --- |", table);
    }
    row_.clear();
    ++table.row;
  }

  // Blocks of code

  void begin_code_block(u32 element) {
    end_block();
    if (withheld_start_ == kAtNextWord) withheld_start_ = text_.size();
    code_.begin(element);
  }

  void open_in_code(u32 element, u32 traits) {
    code_.open(element);
    bool is_withheld = traits & trait::withheld && !(traits & trait::line_break);
    if (is_withheld && withholding_ == kNone) begin_withholding(element);
  }

  void close_in_code(u32 element) {
    if (element == withholding_) end_withholding();
    code_.close(element);
  }

  void end_code_block(u32 element) {
    code_.end();
    for (size_t at = withheld_.size(); at-- && withheld_[at].second > text_.size();)
      withheld_[at].second = text_.size();
    if (text_.size() == line_start_) return;
    line_start_ = (text_ += '\n').size();
    write_rule();
    markdown_.write_fenced(code_.code(), policy_.language_of(code_.classes_around(element)));
  }

  // Running text

  void add(std::string_view piece) {
    if (piece.empty()) return;
    if (code_.is_open()) return code_.add(piece);
    for (const char *at = piece.data(), *end = at + piece.size(); at < end;) {
      if (!*at) {
        break_block();
        ++at;
      } else if (Blank blank = read_blank(at, end); blank != Blank::kNone) {
        if (blank == Blank::kSpace) gap_ = std::max(gap_, kSpace), ends_code_ |= !style_.is_code;
      } else {
        begin_word();
        if (append_words(text_, at, end)) gap_ = kSpace;
      }
    }
  }

  void begin_word() {
    Gap gap = std::exchange(gap_, kNoGap);
    if (gap && text_.size() > line_start_) {
      if (gap == kBar && !runs_.empty()) note_style({}, text_.size() + 1);
      text_ += gap == kSpace ? " " : gap == kBar ? " | " : "\n";
    }
    if (runs_.empty()) block_start_ = text_.size();
    if (withheld_start_ == kAtNextWord) withheld_start_ = text_.size();
    note_style(style_, text_.size());
  }

  void note_style(Style style, size_t at) {
    if (repeatable_ < 0) style.link = style.image = 0;
    bool starts_code = std::exchange(ends_code_, false) && style.is_code;
    if (!runs_.empty() && runs_.back().style == style && !starts_code) return;
    runs_.push_back({at - block_start_, style});
    repeatable_ -= std::ptrdiff_t(urls_[style.link].size());
  }

  void break_line() {
    if (is_flat() || in_line_cell_) {
      gap_ = std::max(gap_, kSpace);
    } else if (gap_ == kNewLine) {
      end_block();
    } else {
      gap_ = kNewLine;
    }
    outline_.end_line();
  }

  void break_block() {
    if (!is_flat() && !in_row_) return end_block();
    gap_ = std::max(gap_, kSpace);
    outline_.end_line();
  }

  void write_block(std::string& out, Place place) {
    if (runs_.empty()) return;
    write_inline(out, std::string_view(text_).substr(block_start_), runs_, urls_, place);
    runs_.clear();
  }

  void end_block() {
    gap_ = kNoGap;
    if (text_.size() == line_start_) return;
    outline_.end_line();
    if (!runs_.empty()) {
      write_rule();
      markdown_.begin_block();
      if (heading_level_) markdown_.out.append(heading_level_, '#') += ' ';
      block_.clear();
      write_block(block_, heading_level_ ? Place::kHeading : Place::kParagraph);
      markdown_.write_lines(block_);
    }
    line_start_ = (text_ += '\n').size();
  }

  // A rule is written only between two blocks, and not where a section begins anyway.
  void write_rule() {
    size_t after = std::exchange(rule_after_, 0);
    if (!after || after != markdown_.out.size()) return;
    if (!outline_.sections.empty() && outline_.sections.back().markdown_start == after) return;
    markdown_.begin_block();
    markdown_.out += "***\n";
  }

  void begin_withholding(u32 element) {
    withholding_ = element;
    withheld_start_ = code_.is_open() ? text_.size() : kAtNextWord;
  }

  void end_withholding() {
    if (withheld_start_ < text_.size()) withheld_.emplace_back(withheld_start_, text_.size());
    withholding_ = kNone;
    withheld_start_ = 0;
  }
  static constexpr size_t kAtNextWord = SIZE_MAX;

  const ElementTree& tree_;
  const PagePolicy& policy_;
  PageMeasures measures_;
  std::string text_;  // every finished line ends in a line feed
  MarkdownBlocks markdown_;
  OutlineBuilder outline_;
  CodeBlock code_;

  size_t line_start_ = 0, block_start_ = 0;  // they differ in a row, whose cells are each a block
  Gap gap_ = kNoGap;                         // what goes before the next word
  bool ends_code_ = false;                   // the gap lies outside any code
  Style style_;
  std::vector<Run> runs_;
  std::string block_, row_;
  std::vector<std::string> urls_{1};
  std::unordered_map<std::string_view, std::string> pages_;
  std::ptrdiff_t repeatable_ = kRepeatedPerPage + kRepeatedPerElement * tree_.size();

  std::vector<Frame> frames_;
  std::vector<List> lists_;
  std::vector<Table> tables_;
  u32 heading_level_ = 0, signature_ = kNone, withholding_ = kNone;
  bool in_row_ = false, in_grid_cell_ = false, in_line_cell_ = false;
  size_t rule_after_ = 0, withheld_start_ = 0;
  std::vector<std::pair<size_t, size_t>> withheld_;
};

}  // namespace

WrittenPage write_page(const ElementTree& tree, const std::vector<u32>& content,
                       const PagePolicy& policy) {
  PageWriter writer(tree, policy);
  for (u32 part : content) writer.write(part);
  return writer.finish();
}

}  // namespace freshdex
