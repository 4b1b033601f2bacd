// Counts the columns of one row after another. Python twin: engine/native/row_counts.py.
#pragma once
#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace tokkit {

// Sorting each row would cost more than encoding it, so two levels of bits give the order.
class RowCounter {
 public:
  explicit RowCounter(std::size_t width)
      : counts_(width), columns_(width / 64 + 1), groups_(width / 4096 + 1) {}

  // `column` is below the width.
  void add(std::uint32_t column) {
    ++counts_[column];
    columns_[column / 64] |= std::uint64_t{1} << column % 64;
    std::uint64_t& groups = groups_[column / 4096];
    if (!groups) blocks_.push_back(column / 4096);
    groups |= std::uint64_t{1} << column / 64 % 64;
  }

  // Calls `emit(column, count)` for each column added, in rising order, and starts a new row.
  template <class Emit>
  void finish(Emit emit) {
    std::sort(blocks_.begin(), blocks_.end());
    for (const std::uint32_t block : blocks_) {
      take_bits(groups_, block, [&](std::uint32_t group) {
        take_bits(columns_, group,
                  [&](std::uint32_t column) { emit(column, std::exchange(counts_[column], 0)); });
      });
    }
    blocks_.clear();
  }

 private:
  // Clears one word, and visits the number of each bit that it had.
  template <class Visit>
  static void take_bits(std::vector<std::uint64_t>& words, std::uint32_t at, Visit visit) {
    for (std::uint64_t bits = std::exchange(words[at], 0); bits; bits &= bits - 1) {
      visit(at * 64 + std::countr_zero(bits));
    }
  }

  std::vector<std::int64_t> counts_;
  std::vector<std::uint64_t> columns_, groups_;  // a bit for each column, and for each 64
  std::vector<std::uint32_t> blocks_;            // the words of `groups_` that are not 0
};

}  // namespace tokkit
