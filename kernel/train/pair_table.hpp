// The words as rows of symbols, with the count and the places of every pair that may be merged.
// Python twin: the bookkeeping in ReferenceLearner.
#pragma once
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "support/pace.hpp"
#include "train/pair_map.hpp"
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

// A merge costs time in proportion to the places that it changes. It sums the changes by the
// symbol next to each place, and so looks up each pair that it touches only once.
// A pair only loses count once it is made, so one that is too rare by then is forgotten.
class PairTable {
 public:
  struct Pair {
    Count count = 0;
    SymbolId left = 0, right = 0;
    std::size_t first = 0, end = 0;  // its part of `places_`
  };

  // Pairs rarer than `floor` cannot be merged, except those in `wanted`. Throws std::length_error
  // past 2^31 symbols.
  PairTable(const WordTable& words, const Alphabet& alphabet, Count floor,
            std::span<const std::pair<SymbolId, SymbolId>> wanted, const Poll& poll);

  // Replaces the pair, left to right, by a new symbol that is spelled `text`.
  void merge(PairId id, std::string text);
  // Makes that new symbol alone, for a pair that stands nowhere.
  void add_symbol(SymbolId left, SymbolId right, std::string text);

  // The pairs made by the constructor, or by the last merge. An id is never used again.
  [[nodiscard]] std::span<const PairId> fresh() const { return fresh_; }
  [[nodiscard]] Pair pair(PairId id) const { return pairs_[id]; }
  // kNoPair, whose count is 0, if the pair never stood or was forgotten.
  [[nodiscard]] PairId find(SymbolId left, SymbolId right) const { return ids_.get(left, right); }
  [[nodiscard]] const std::vector<Symbol>& symbols() const { return symbols_; }
  // Where the pair now first stands, counting through all words. It must not be too rare.
  [[nodiscard]] std::uint32_t first_place(PairId id);

 private:
  // A pair in the making.
  struct Draft {
    Count count;
    SymbolId left, right;
    std::uint32_t places = 0;
    std::uint32_t* next = nullptr;  // where its next place goes, if it is kept
  };
  // A place of a draft.
  struct Change {
    std::uint32_t place, draft;
  };
  static constexpr SymbolId kInside = 1u << 31, kGap = kInside - 1;
  static constexpr std::uint32_t kBlockCells = 4;

  [[nodiscard]] bool may_join(SymbolId left, SymbolId right) const;
  [[nodiscard]] bool is_too_rare(Count count, SymbolId left, SymbolId right) const;
  [[nodiscard]] Count weight_at(std::uint32_t place) const {
    return weights_[blocks_[place / kBlockCells]];
  }
  [[nodiscard]] bool holds(std::uint32_t place, const Pair& pair) const;
  void lay_out(const WordTable& words, const Alphabet& alphabet, const Poll& poll);
  void count_pairs(const Poll& poll);
  std::uint32_t add_to_draft(std::uint32_t& slot, SymbolId left, SymbolId right, Count weight);
  Count replace(std::span<const std::uint32_t> places, const Pair& pair);
  void take_from_old_pairs(const Pair& merged);
  void keep_drafts();
  void sweep_places();

  std::vector<Symbol> symbols_;
  std::vector<std::uint32_t> lengths_;  // as in `symbols_`, but dense enough to stay in the cache
  std::uint32_t max_length_;
  Count floor_;
  PairMap wanted_;
  // A symbol covers one cell for each starting symbol. Its first cell holds its id; its last, if
  // another, the id and kInside; and any between, kInside. Cells of kGap part the words.
  Array<SymbolId> cells_;
  // A word starts a block of cells. Each block has an index into `weights_`, the words' counts.
  Array<std::uint32_t> blocks_;
  std::vector<Count> weights_;
  Array<Pair> pairs_;
  PairMap ids_;
  // The places of each pair in turn, ascending. Some no longer hold the pair.
  Array<std::uint32_t> places_;
  std::size_t sweep_at_ = 0;
  std::vector<PairId> fresh_;

  Array<Draft> drafts_;
  Array<Change> changes_;
  // For each symbol, the number from 1 of its draft with the new symbol on its right, or left.
  std::vector<std::uint32_t> before_new_, after_new_;
};

}  // namespace tokkit::train
