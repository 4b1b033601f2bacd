// Walking a word by its units: bytes in a byte-level table, else characters.
#pragma once
#include <array>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

#include "text/utf8.hpp"
#include "train/word_table.hpp"

namespace tokkit::train {

// Where a unit stands in its word: kFirst, kLast, both or neither.
using Place = unsigned;
inline constexpr Place kFirst = 1, kLast = 2;

// Calls visit(unit, place) for each unit. Unless `bytes`, the word must be valid UTF-8.
template <class Visit>
void for_each_unit(std::string_view word, bool bytes, Visit&& visit) {
  const Byte *begin = bytes_of(word), *end = begin + word.size();
  for (const Byte* at = begin; at < end;) {
    const Place first = at == begin ? kFirst : 0;
    const char32_t unit = bytes ? *at++ : next_char(at);
    visit(unit, first | (at == end ? kLast : 0));
  }
}

// Of all words, each taken once.
inline std::size_t unit_count(const WordTable& words) {
  if (words.byte_level()) return words.bytes();
  std::size_t units = 0;
  for (std::size_t index = 0; index < words.size(); ++index)
    units += count_chars(words.word(index));
  return units;
}

// A value for each unit, `blank` until it is set.
template <class Value>
class UnitMap {
 public:
  explicit UnitMap(Value blank = {}) : blank_(blank) {}

  Value& operator[](char32_t unit) {
    std::vector<Value>& page = pages_[unit >> 8];
    if (page.empty()) [[unlikely]] {
      page.assign(256, blank_);
    }
    return page[unit & 255];
  }

  // Calls visit(unit, value), in order, for at least the units that were set.
  template <class Visit>
  void for_each(Visit&& visit) const {
    for (char32_t page = 0; page < pages_.size(); ++page) {
      for (char32_t i = 0; i < pages_[page].size(); ++i) visit(page << 8 | i, pages_[page][i]);
    }
  }

 private:
  Value blank_;
  std::vector<std::vector<Value>> pages_{0x1100};
};

// Each (unit, starts its word, ends its word, count). Python twin: WordCounts.places.
inline std::vector<std::tuple<std::uint32_t, bool, bool, Count>> count_places(
    const WordTable& words) {
  UnitMap<std::array<Count, 4>> counts;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const Count count = words.count(index);
    for_each_unit(words.word(index), words.byte_level(),
                  [&](char32_t unit, Place place) { counts[unit][place] += count; });
  }
  std::vector<std::tuple<std::uint32_t, bool, bool, Count>> places;
  counts.for_each([&](char32_t unit, const std::array<Count, 4>& by_place) {
    for (Place place = 0; place < 4; ++place) {
      if (by_place[place])
        places.emplace_back(unit, place & kFirst, place & kLast, by_place[place]);
    }
  });
  return places;
}

}  // namespace tokkit::train
