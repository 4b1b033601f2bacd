#include "train/pair_table.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "support/simd.hpp"
#include "train/units.hpp"

namespace tokkit::train {
namespace {

constexpr std::size_t kPollEvery = 1 << 20;
constexpr std::size_t kBatch = 64;

}  // namespace

PairTable::PairTable(const WordTable& words, const Alphabet& alphabet, Count floor,
                     std::span<const std::pair<SymbolId, SymbolId>> wanted, const Poll& poll)
    : symbols_(alphabet.symbols),
      lengths_(symbols_.size(), 1),
      max_length_(alphabet.max_length),
      floor_(std::max<Count>(floor, 1)),
      before_new_(symbols_.size()),
      after_new_(symbols_.size()) {
  for (const auto& [left, right] : wanted) wanted_(left, right) = 1;
  pairs_.push({});  // kNoPair
  lay_out(words, alphabet, poll);
  count_pairs(poll);
}

bool PairTable::may_join(SymbolId left, SymbolId right) const {
  const Symbol &a = symbols_[left], &b = symbols_[right];
  return a.group >= 0 && b.group >= 0 && (a.group == b.group || a.group == 0 || b.group == 0) &&
         a.length + b.length <= max_length_;
}

inline bool PairTable::is_too_rare(Count count, SymbolId left, SymbolId right) const {
  return count < floor_ && (count == 0 || !wanted_.get(left, right));
}

inline bool PairTable::holds(std::uint32_t place, const Pair& pair) const {
  return (cells_[place] == pair.left) & (cells_[place + lengths_[pair.left]] == pair.right);
}

void PairTable::lay_out(const WordTable& words, const Alphabet& alphabet, const Poll& poll) {
  const std::size_t most = 1 + unit_count(words) + words.size();
  if (most >= kInside) throw std::length_error("too many symbols");
  SymbolId* next = std::fill_n(cells_.room(2 * most + kBlockCells), kBlockCells, kGap);
  blocks_.room(most / 2 + 1);
  blocks_.push(0);

  UnitMap<std::array<SymbolId, 4>> spellings({kNoSymbol, kNoSymbol, kNoSymbol, kNoSymbol});
  for (const auto& [unit, symbols] : alphabet.spellings) spellings[unit] = symbols;
  PairMap weight_numbers;
  std::size_t done = 0;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const Count count = words.count(index);
    std::uint32_t& number = weight_numbers(count >> 32, static_cast<std::uint32_t>(count));
    if (number == 0) {
      weights_.push_back(count);
      number = static_cast<std::uint32_t>(weights_.size());
    }
    const std::uint32_t weight = number - 1;

    auto append = [&](SymbolId symbol) {
      if (++done % kPollEvery == 0) poll();
      if (symbol != kNoSymbol) symbols_[symbol].uses += count;
      *next++ = symbol == kNoSymbol ? kGap : symbol;
    };
    for_each_unit(words.word(index), words.byte_level(),
                  [&](char32_t unit, Place place) { append(spellings[unit][place]); });
    if (alphabet.end_of_word != kNoSymbol) append(alphabet.end_of_word);
    const std::size_t blocks = (next - cells_.data()) / kBlockCells + 1;
    while (next < &cells_[blocks * kBlockCells]) *next++ = kGap;
    while (blocks_.size() < blocks) blocks_.push(weight);
  }
  cells_.end_at(next);
}

void PairTable::count_pairs(const Poll& poll) {
  PairMap slots(14);
  auto for_each_pair = [&](auto visit) {
    for (std::uint32_t place = 1; place + 1 < cells_.size(); ++place) {
      if (place % kPollEvery == 0) poll();
      const SymbolId left = cells_[place], right = cells_[place + 1];
      if (left != kGap && right != kGap) visit(place, left, right);
    }
  };
  for_each_pair([&](std::uint32_t place, SymbolId left, SymbolId right) {
    add_to_draft(slots(left, right), left, right, weight_at(place));
  });
  keep_drafts();
  for_each_pair([&](std::uint32_t place, SymbolId left, SymbolId right) {
    if (Draft& draft = drafts_[slots.get(left, right) - 1]; draft.next) *draft.next++ = place;
  });
  drafts_ = {};
}

// Returns the draft's index.
inline std::uint32_t PairTable::add_to_draft(std::uint32_t& slot, SymbolId left, SymbolId right,
                                             Count weight) {
  if (slot == 0) {
    drafts_.push({0, left, right});
    slot = static_cast<std::uint32_t>(drafts_.size());
  }
  Draft& draft = drafts_[slot - 1];
  draft.count += weight;
  ++draft.places;
  return slot - 1;
}

// Makes a pair of each draft worth keeping, with room for its places.
void PairTable::keep_drafts() {
  if (pairs_.size() + drafts_.size() > UINT32_MAX) throw std::length_error("too many pairs");
  std::size_t most = 0;
  for (const Draft& draft : drafts_) most += draft.places;
  places_.room(most);  // so that no `next` moves
  fresh_.clear();
  for (Draft& draft : drafts_) {
    if (is_too_rare(draft.count, draft.left, draft.right)) continue;
    if (!may_join(draft.left, draft.right)) continue;
    fresh_.push_back(static_cast<PairId>(pairs_.size()));
    ids_.prefetch(draft.left, draft.right);
    draft.next = places_.end();
    pairs_.push(
        {draft.count, draft.left, draft.right, places_.size(), places_.size() + draft.places});
    places_.end_at(draft.next + draft.places);
  }
  for (const PairId id : fresh_) ids_(pairs_[id].left, pairs_[id].right) = id;
}

// Drops the places of the pairs that have become too rare.
void PairTable::sweep_places() {
  std::size_t kept = 0;
  for (Pair& pair : pairs_) {
    const std::size_t size =
        is_too_rare(pair.count, pair.left, pair.right) ? 0 : pair.end - pair.first;
    std::memmove(places_.data() + kept, places_.data() + pair.first, size * sizeof(std::uint32_t));
    pair.first = kept;
    pair.end = kept += size;
  }
  places_.resize(kept);
  sweep_at_ = kept + kept / 8 + pairs_.size();
}

void PairTable::add_symbol(SymbolId left, SymbolId right, std::string text) {
  const Symbol &a = symbols_[left], &b = symbols_[right];
  symbols_.push_back({std::move(text), std::max(a.group, b.group), a.length + b.length});
  lengths_.push_back(symbols_.back().length);
  before_new_.push_back(0);
  after_new_.push_back(0);
  fresh_.clear();
}

void PairTable::merge(PairId id, std::string text) {
  if (places_.size() > sweep_at_) sweep_places();
  const Pair merged = pairs_[id];
  add_symbol(merged.left, merged.right, std::move(text));
  const std::uint32_t length = lengths_.back();

  // The places are far apart, so the cells of one batch are fetched while the last is merged.
  Count uses = 0;
  std::size_t fetched = merged.first;
  for (std::size_t at = merged.first; at < merged.end;) {
    const std::size_t end = std::min(at + kBatch, merged.end);
    std::uint32_t standing[kBatch], *next = standing;
    for (; fetched < std::min(end + kBatch, merged.end); ++fetched) {
      prefetch(&cells_[places_[fetched] - 1]);
      prefetch(&cells_[places_[fetched] + length]);
      prefetch(&blocks_[places_[fetched] / kBlockCells]);
    }
    for (; at < end; ++at) {  // with no branch, as it would be hard to predict
      *next = places_[at];
      next += holds(*next, merged);
    }
    uses += replace({standing, next}, merged);
  }
  symbols_[merged.left].uses -= uses;
  symbols_[merged.right].uses -= uses;
  symbols_.back().uses = uses;
  take_from_old_pairs(merged);
  pairs_[id].count = 0;

  keep_drafts();
  for (const auto [place, draft] : changes_) {
    if (std::uint32_t*& next = drafts_[draft].next) *next++ = place;
  }
  for (const Draft& draft : drafts_) before_new_[draft.left] = after_new_[draft.right] = 0;
  drafts_.clear();
  changes_.clear();
}

// Puts the newest symbol at `places`, and drafts its pairs. Returns how many uses it gained.
inline Count PairTable::replace(std::span<const std::uint32_t> places, const Pair& pair) {
  const auto made = static_cast<SymbolId>(symbols_.size() - 1);
  const std::uint32_t left_length = lengths_[pair.left], length = lengths_[made];
  Change* change = changes_.room(2 * places.size());
  Count uses = 0;
  for (const std::uint32_t place : places) {
    SymbolId* const cell = &cells_[place];
    if (cell[0] != pair.left) continue;  // it overlaps the last place, as in "aaa"
    const Count weight = weight_at(place);
    uses += weight;
    cell[0] = made;
    cell[left_length] = cell[length - 1] = made | kInside;

    const SymbolId before = cell[-1] & ~kInside, after = cell[length];
    if (before == made) {  // the last change took this place for the pair's left symbol
      Draft& mistaken = drafts_[(--change)->draft];
      mistaken.count -= weight;
      --mistaken.places;
    }
    if (before != kGap) {
      *change++ = {place - lengths_[before],
                   add_to_draft(before_new_[before], before, made, weight)};
    }
    if (after != kGap) *change++ = {place, add_to_draft(after_new_[after], made, after, weight)};
  }
  changes_.end_at(change);
  return uses;
}

// Each draft stands where another pair stood, which held a part of the newest symbol.
void PairTable::take_from_old_pairs(const Pair& merged) {
  const auto made = static_cast<SymbolId>(symbols_.size() - 1);
  auto left = [&](const Draft& draft) { return draft.left == made ? merged.right : draft.left; };
  auto right = [&](const Draft& draft) { return draft.right == made ? merged.left : draft.right; };
  for (std::size_t at = 0; at < drafts_.size(); at += kBatch) {
    const std::span batch(&drafts_[at], std::min(kBatch, drafts_.size() - at));
    PairId old[kBatch];
    for (const Draft& draft : batch) ids_.prefetch(left(draft), right(draft));
    for (std::size_t i = 0; i < batch.size(); ++i) {
      old[i] = find(left(batch[i]), right(batch[i]));
      prefetch(&pairs_[old[i]]);
    }
    for (std::size_t i = 0; i < batch.size(); ++i) pairs_[old[i]].count -= batch[i].count;
  }
  pairs_[kNoPair].count = 0;
}

std::uint32_t PairTable::first_place(PairId id) {
  Pair& pair = pairs_[id];
  while (!holds(places_[pair.first], pair)) ++pair.first;
  return places_[pair.first];
}

}  // namespace tokkit::train
