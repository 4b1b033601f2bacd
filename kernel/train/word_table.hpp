// The distinct words of a corpus, as every trainer takes them. Python twin: WordCounts.
#pragma once
#include <cstdint>
#include <string_view>

#include "support/array.hpp"

namespace tokkit::train {

using Count = std::uint64_t;

// Words in the order first seen. None is empty, and no count is 0.
class WordTable {
 public:
  // This many bytes past the end of any word may be read. They hold anything.
  static constexpr std::size_t kPadding = 16;

  // A byte-level table holds raw bytes, which Python spells in GPT-2's alphabet; any other, UTF-8.
  explicit WordTable(bool byte_level = false) : byte_level_(byte_level) { rows_.push({}); }

  [[nodiscard]] bool byte_level() const { return byte_level_; }
  [[nodiscard]] std::size_t size() const { return rows_.size() - 1; }
  // Of all words, each taken once.
  [[nodiscard]] std::size_t bytes() const { return text_.size(); }
  [[nodiscard]] std::string_view word(std::size_t index) const {
    return {text_.data() + rows_[index].start, rows_[index + 1].start - rows_[index].start};
  }
  [[nodiscard]] Count count(std::size_t index) const { return rows_[index].count; }

  // The word must be new to the table.
  void append(std::string_view word, Count count) {
    text_.room(word.size() + kPadding);
    text_.append(word.data(), word.size());
    rows_.back().count = count;
    rows_.push({text_.size()});
  }
  void add(std::size_t index, Count count) { rows_[index].count += count; }
  void clear() {
    text_.clear();
    rows_.resize(1);
  }

 private:
  struct Row {
    std::size_t start = 0;
    Count count = 0;
  };

  bool byte_level_;
  Array<char> text_;
  Array<Row> rows_;  // and one more, where the last word ends
};

}  // namespace tokkit::train
