// A flat hash map from two 32-bit numbers to a third, which is 0 until it is set.
#pragma once
#include <cstdint>
#include <vector>

namespace tokkit::train {

class PairMap {
 public:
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

 private:
  static constexpr std::uint32_t kEmpty = UINT32_MAX;
  struct Slot {
    std::uint32_t left = kEmpty, right = 0, value = 0;
  };

  [[nodiscard]] std::size_t find(std::uint32_t left, std::uint32_t right) const {
    std::size_t at = (std::uint64_t{left} << 32 | right) * 0x9E3779B97F4A7C15 >> shift_;
    while (slots_[at].left != kEmpty && (slots_[at].left != left || slots_[at].right != right)) {
      at = (at + 1) & (slots_.size() - 1);
    }
    return at;
  }

  void grow() {
    std::vector<Slot> old(slots_.size() * 2);
    old.swap(slots_);
    --shift_;
    for (const Slot& slot : old) {
      if (slot.left != kEmpty) slots_[find(slot.left, slot.right)] = slot;
    }
  }

  unsigned shift_ = 64 - 14;
  std::vector<Slot> slots_ = std::vector<Slot>(1 << 14);
  std::size_t size_ = 0;
};

}  // namespace tokkit::train
