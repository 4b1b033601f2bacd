// The stretches of words that Unigram pieces may span. Python twin: training/unigram/segments.py.
#pragma once
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "support/pace.hpp"
#include "train/word_table.hpp"

namespace tokkit::unigram {

using train::Count;

// Stands before and after each segment. It is above every code point.
inline constexpr char32_t kEnd = 0x110000;
inline constexpr std::uint32_t kMaxSegmentLength = 256;

// The distinct segments, none empty, each with its count.
struct Corpus {
  std::vector<char32_t> text{kEnd};
  std::vector<std::uint32_t> starts{1};  // and where one more would start
  std::vector<Count> counts;

  [[nodiscard]] std::size_t size() const { return counts.size(); }
  [[nodiscard]] std::uint32_t length(std::size_t segment) const {
    return starts[segment + 1] - starts[segment] - 1;
  }
};

// `groups` is as in training/alphabet.py; characters that it lacks are in no segment.
// Throws std::overflow_error if positions would not fit in 32 bits.
Corpus cut_words(const train::WordTable& words, const std::unordered_map<char32_t, int>& groups,
                 const Poll& poll);

}  // namespace tokkit::unigram
