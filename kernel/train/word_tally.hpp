// A WordTable in the making, with an index of its words.
#pragma once
#include <array>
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
  [[nodiscard]] WordTable take() &&;

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = 0;  // the word's index plus one; 0 where empty
  };

  // A short word that was met lately. Most words of a text are found here, in one cache line.
  struct alignas(32) Recent {
    std::array<std::uint64_t, 2> key{};
    std::uint32_t size = 0;  // 0 where empty
    std::uint32_t index = 0;
    Count unrecorded = 0;  // what the table's count still lacks
  };
  static constexpr unsigned kRecentBits = 13;

  // Returns the word's index.
  std::uint32_t add(std::string_view word, std::uint32_t hash, Count count);
  Recent& recent_for(const std::array<std::uint64_t, 2>& key);
  void replace(Recent& recent, const Recent& next);
  void grow();

  WordTable table_;
  std::vector<std::uint32_t> hashes_;
  std::vector<Slot> slots_ = std::vector<Slot>(1 << 10);
  std::vector<Recent> recent_ = std::vector<Recent>(1 << kRecentBits);
};

}  // namespace tokkit::train
