// A WordTable in the making, with an index of its words.
#pragma once
#include <cstdint>
#include <string_view>
#include <vector>

#include "split/splitter.hpp"
#include "train/word_table.hpp"

namespace tokkit::train {

// Aligned so that the tallies of two threads share no cache line.
class alignas(128) WordTally {
 public:
  explicit WordTally(bool byte_level) : table_(byte_level) {}

  // Adds `count` to each word. Throws std::length_error past 2^31 distinct words.
  void add(Text text, Words words, Count count);
  // Adds the words of `other`, in order, and empties it.
  void absorb(WordTally& other);
  [[nodiscard]] WordTable take() && { return std::move(table_); }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = 0;  // the word's index plus one; 0 where empty
  };

  void add(std::string_view word, std::uint32_t hash, Count count);
  void grow();

  WordTable table_;
  std::vector<std::uint32_t> hashes_;
  std::vector<Slot> slots_ = std::vector<Slot>(1 << 10);
};

}  // namespace tokkit::train
