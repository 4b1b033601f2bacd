// The distinct words of a corpus, as every trainer takes them. Python twin: WordCounts.
#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tokkit::train {

using Count = std::uint64_t;

// Words in the order first seen. None is empty, and no count is 0.
class WordTable {
 public:
  // A byte-level table holds raw bytes, which Python spells in GPT-2's alphabet; any other, UTF-8.
  explicit WordTable(bool byte_level = false) : byte_level_(byte_level) {}

  [[nodiscard]] bool byte_level() const { return byte_level_; }
  [[nodiscard]] std::size_t size() const { return counts_.size(); }
  // Of all words, each taken once.
  [[nodiscard]] std::size_t bytes() const { return text_.size(); }
  [[nodiscard]] std::string_view word(std::size_t index) const {
    return {text_.data() + starts_[index], starts_[index + 1] - starts_[index]};
  }
  [[nodiscard]] Count count(std::size_t index) const { return counts_[index]; }

  // The word must be new to the table.
  void append(std::string_view word, Count count) {
    text_.append(word);
    starts_.push_back(text_.size());
    counts_.push_back(count);
  }
  void add(std::size_t index, Count count) { counts_[index] += count; }

 private:
  bool byte_level_;
  std::string text_;
  std::vector<std::size_t> starts_{0};
  std::vector<Count> counts_;
};

}  // namespace tokkit::train
