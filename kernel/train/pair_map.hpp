// A flat hash map from two 32-bit numbers to a third, which is 0 until it is set.
#pragma once
#include <algorithm>
#include <cstdint>
#include <utility>

#include "support/array.hpp"
#include "support/simd.hpp"

namespace tokkit::train {

class PairMap {
 public:
  PairMap() : PairMap(8) {}
  // Starts with 2^bits slots. The fewer are taken, the quicker a look-up.
  explicit PairMap(unsigned bits) : shift_(65 - bits) { grow(); }

  // The reference lasts until the next call.
  std::uint32_t& operator()(std::uint32_t left, std::uint32_t right) {
    Slot* slot = &slots_[find(left, right)];
    if (slot->left == kEmpty) {
      if (++size_ * 2 > slots_.size()) {
        grow();
        slot = &slots_[find(left, right)];
      }
      *slot = {left, right, 0};
    }
    return slot->value;
  }

  [[nodiscard]] std::uint32_t get(std::uint32_t left, std::uint32_t right) const {
    return slots_[find(left, right)].value;
  }
  void prefetch(std::uint32_t left, std::uint32_t right) const {
    tokkit::prefetch(&slots_[home(left, right)]);
  }

 private:
  static constexpr std::uint32_t kEmpty = UINT32_MAX;
  struct Slot {
    std::uint32_t left = kEmpty, right = 0, value = 0;
  };

  [[nodiscard]] std::size_t home(std::uint32_t left, std::uint32_t right) const {
    return (std::uint64_t{left} << 32 | right) * 0x9E3779B97F4A7C15 >> shift_;
  }

  [[nodiscard]] std::size_t find(std::uint32_t left, std::uint32_t right) const {
    std::size_t at = home(left, right);
    while (slots_[at].left != kEmpty && (slots_[at].left != left || slots_[at].right != right)) {
      at = (at + 1) & (slots_.size() - 1);
    }
    return at;
  }

  void grow() {
    const Array<Slot> old = std::exchange(slots_, {});
    slots_.resize(std::size_t{1} << (64 - --shift_));
    std::ranges::fill(slots_, Slot{});
    for (const Slot& slot : old) {
      if (slot.left != kEmpty) slots_[find(slot.left, slot.right)] = slot;
    }
  }

  unsigned shift_;
  Array<Slot> slots_;
  std::size_t size_ = 0;
};

}  // namespace tokkit::train
