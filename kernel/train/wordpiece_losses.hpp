// What each piece of a WordPiece vocabulary is worth. Python twin: reference_losses.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "support/pace.hpp"
#include "train/word_table.hpp"

namespace tokkit::train {

struct Losses {
  // For each piece, the tokens that the words would gain if it alone were dropped.
  std::vector<std::int64_t> lost;
  Count tokens = 0;
};

// A piece that starts with `prefix` continues a word. A word of over `max_word_length` characters
// is one token.
Losses wordpiece_losses(const WordTable& words, const std::vector<std::string>& pieces,
                        const std::string& prefix, std::size_t max_word_length, std::size_t threads,
                        const Poll& poll);

}  // namespace tokkit::train
