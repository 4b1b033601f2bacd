// Merges many short words together. One word's merges form a chain in which each waits for the last
// one's lookups; a step in each word by turns keeps the CPU busy meanwhile.
#pragma once
#include "model/merging.hpp"
#include "split/splitter.hpp"

namespace tokkit {

class Lockstep {
 public:
  static constexpr std::size_t kMaxSymbols = MergeTable::kShort;

  Lockstep(const MergeTable& merges, Scratch& scratch)
      : merges_(merges), symbols_(scratch.numbers.borrow()), scratch_(scratch) {
    symbols_->clear();
  }

  // Where to write the symbols of the next word: up to kMaxSymbols. Follow with `add`, or don't.
  Id* room() { return symbols_->room(kMaxSymbols + 2 * kLanes) + 1; }

  // `place` will be set to where the word's ids lie.
  void add(const Id* end, Range& place) {
    const auto size = static_cast<std::uint32_t>(end - symbols_->end() - 1);
    const auto start = static_cast<std::uint32_t>(symbols_->size());
    symbols_->resize(start + (size + 1 + kLanes) / kLanes * kLanes);
    (*symbols_)[start] = (*symbols_)[start + size + 1] = kNoId;
    places_[count_] = &place;
    words_[count_++] = {start, size};
  }

  // Appends the ids of all the words.
  void run(Array<Id>& ids);

 private:
  static constexpr std::uint32_t kLanes = 16;
  // A word's symbols follow `start`, between two that merge with nothing.
  struct Word {
    std::uint32_t start, size;
  };

  template <class Least>
  void merge(Least least);
  void merge_avx2();

  const MergeTable& merges_;
  Lender<Array<Id>>::Loan symbols_;
  Scratch& scratch_;
  std::size_t count_ = 0;
  Word words_[kBlockWords];
  Range* places_[kBlockWords];
};

}  // namespace tokkit
