// Sets of characters. They come from tokkit.text.unicode, so the kernel holds no Unicode version.
#pragma once
#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

#include "support/memory.hpp"
#include "text/utf8.hpp"

namespace tokkit {

inline constexpr char32_t kCodePoints = 0x110000;

// Sorted, inclusive ranges of code points.
using CharSet = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

inline bool contains(const CharSet& set, char32_t point) {
  const auto found =
      std::partition_point(set.begin(), set.end(), [&](auto span) { return span.second < point; });
  return found != set.end() && found->first <= point;
}

// One byte for every code point, 0 at first.
class CharClasses {
 public:
  CharClasses() = default;
  // Bit i of a character's class says whether sets[i] has it.
  explicit CharClasses(const std::vector<CharSet>& sets) {
    if (sets.size() > 8) throw std::invalid_argument("over 8 sets");
    for (std::size_t bit = 0; bit < sets.size(); ++bit) {
      for (const auto& [first, last] : sets[bit]) add(first, last, static_cast<Byte>(1 << bit));
    }
  }

  void add(char32_t first, char32_t last, Byte bits) {
    if (last >= kCodePoints) throw std::invalid_argument("not a code point");
    Byte* table = static_cast<Byte*>(table_.data());
    for (std::size_t point = first; point <= last; ++point) table[point] |= bits;
  }

  const Byte* data() const { return static_cast<const Byte*>(table_.data()); }
  Byte operator[](char32_t point) const { return data()[point]; }

 private:
  Block table_ = Block::zeroed(kCodePoints);
};

}  // namespace tokkit
