// The words as rows of symbols, with the count and the places of every pair that may be merged.
// Python twin: the bookkeeping in ReferenceLearner.
#pragma once
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "support/pace.hpp"
#include "train/word_table.hpp"

namespace tokkit::train {

using SymbolId = std::uint32_t;
using PairId = std::uint32_t;
inline constexpr SymbolId kNoSymbol = UINT32_MAX;
inline constexpr PairId kNoPair = 0;

struct Symbol {
  std::string text;
  std::int32_t group = 0;    // 0 joins any group, -1 none, any other its own
  std::uint32_t length = 1;  // in starting symbols
  Count uses = 0;
};

// How a word becomes starting symbols, and which symbols may join.
struct Alphabet {
  std::vector<Symbol> symbols;
  // Each character (or byte) with its symbol, or kNoSymbol, at each `Place`.
  std::vector<std::pair<char32_t, std::array<SymbolId, 4>>> spellings;
  SymbolId end_of_word = kNoSymbol;
  std::uint32_t max_length = UINT32_MAX;
};

// A merge costs time in proportion to the places that it changes, and looks nothing up by hash.
// It relies on this: a pair only loses count once it is made, and a pair that grows out of
// another is no commoner, no shorter and no more mixed. So a pair that can never be merged is
// forgotten, and all that would grow out of it.
class PairTable {
 public:
  struct Pair {
    Count count = 0;
    SymbolId left = 0, right = 0;
    std::unique_ptr<std::uint32_t[]> places;  // ascending; some no longer hold the pair
    std::uint32_t first = 0, end = 0;
  };

  // Pairs rarer than `floor` are forgotten. Throws std::length_error past 2^31 symbols.
  PairTable(const WordTable& words, const Alphabet& alphabet, Count floor, const Poll& poll);

  // Replaces the pair, left to right, by a new symbol that is spelled `text`.
  void merge(PairId id, std::string text);
  // Makes that new symbol alone, for a pair that stands nowhere.
  void add_symbol(SymbolId left, SymbolId right, std::string text);

  // The pairs made by the constructor, or by the last merge. An id is never used again.
  [[nodiscard]] std::span<const PairId> fresh() const { return fresh_; }
  [[nodiscard]] const Pair& pair(PairId id) const { return at(id); }
  [[nodiscard]] const std::vector<Symbol>& symbols() const { return symbols_; }
  // Where the pair now first stands, counting through all words. Its count must not be 0.
  [[nodiscard]] std::uint32_t first_place(PairId id);

 private:
  // A symbol covers one cell for each starting symbol. Its first cell links to the pair that it
  // forms with the next symbol; its last, if another, holds kBack and the distance to the first.
  struct Cell {
    std::uint32_t link;
    std::uint32_t weight;  // an index into weights_
  };
  // A pair in the making. Its cells link to `next_id_` plus its index until it is settled.
  struct Draft {
    Count count;
    SymbolId left, right;
    std::uint32_t places = 0;
    PairId id = kNoPair;
  };
  static constexpr std::uint32_t kBack = 1u << 31;
  static constexpr unsigned kBlockBits = 12;

  [[nodiscard]] Pair& at(PairId id) const {
    return blocks_[id >> kBlockBits][id & ((1u << kBlockBits) - 1)];
  }
  [[nodiscard]] bool may_join(SymbolId left, SymbolId right) const;
  void lay_out(const WordTable& words, const Alphabet& alphabet, const Poll& poll);
  std::uint32_t add_to_draft(std::uint32_t& slot, SymbolId left, SymbolId right, Count weight);
  template <class Places>
  void settle(const Places& places, const Poll& poll);

  std::vector<Symbol> symbols_;
  std::uint32_t max_length_;
  Count floor_;
  Array<Cell> cells_;
  std::vector<Count> weights_;
  std::vector<std::unique_ptr<Pair[]>> blocks_;
  PairId next_id_ = 1;
  std::vector<PairId> fresh_;

  std::vector<Draft> drafts_;
  Array<std::uint32_t> changed_;
  // For each symbol, the link of its draft with the new symbol on its right, or on its left.
  std::vector<std::uint32_t> before_new_, after_new_;
};

}  // namespace tokkit::train
