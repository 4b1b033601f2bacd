// A word's symbols before any merge. At four bytes each, a long word's would dwarf its text. So
// they are read a stretch at a time, and read again if the merging has to go back.
#pragma once
#include <span>
#include <vector>

#include "text/scratch.hpp"

namespace tokkit {

// `read(at, stop, symbols)` appends the symbols from `at` up to `stop`, or on to the next place at
// which it can start afresh. It returns that place.
template <class Read>
class SymbolRow {
 public:
  SymbolRow(Text word, Scratch& scratch, Read read)
      : word_(word), read_(read), held_(scratch.numbers.borrow()), unread_(word.data) {
    held_->clear();
  }

  // `count` symbols from `first`, or fewer if the word ends. They are valid until the next call.
  // `first` is no further than the end of what a call has returned.
  std::span<const Id> operator()(std::size_t first, std::size_t count) {
    if (first < dropped_) go_back(first);
    while (held_end() < first + count && unread_ < word_.end()) {
      drop(std::min(first - dropped_, held_->size()));
      if (unread_ != word_.data) starts_.push_back({unread_, held_end()});
      unread_ = read_(unread_, unread_ + std::min(word_.end() - unread_, kStretchBytes), *held_);
    }
    return {held_->data() + (first - dropped_), std::min(count, held_end() - first)};
  }

 private:
  static constexpr std::ptrdiff_t kStretchBytes = 4096;

  struct Start {
    const Byte* at;
    std::size_t index;
  };

  std::size_t held_end() const { return dropped_ + held_->size(); }

  void drop(std::size_t count) {
    if (count) held_->end_at(std::copy(held_->begin() + count, held_->end(), held_->begin()));
    dropped_ += count;
  }

  void go_back(std::size_t index) {
    while (!starts_.empty() && starts_.back().index > index) starts_.pop_back();
    Start start{word_.data, 0};
    if (!starts_.empty()) start = starts_.back(), starts_.pop_back();
    unread_ = start.at, dropped_ = start.index;
    held_->clear();
  }

  Text word_;
  Read read_;
  Lender<Array<Id>>::Loan held_;
  const Byte* unread_;
  std::size_t dropped_ = 0;    // the number of symbols before those held
  std::vector<Start> starts_;  // of each stretch read but the first, so a short word allocates none
};

}  // namespace tokkit
