#include "train/pair_table.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "support/simd.hpp"
#include "train/pair_map.hpp"
#include "train/units.hpp"

namespace tokkit::train {
namespace {

constexpr std::size_t kPollEvery = 1 << 20;
constexpr std::uint32_t kLookAhead = 12;

}  // namespace

PairTable::PairTable(const WordTable& words, const Alphabet& alphabet, Count floor,
                     const Poll& poll)
    : symbols_(alphabet.symbols),
      max_length_(alphabet.max_length),
      floor_(std::max<Count>(floor, 1)),
      before_new_(symbols_.size()),
      after_new_(symbols_.size()) {
  lay_out(words, alphabet, poll);
  settle(std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(cells_.size())), poll);
  drafts_.shrink_to_fit();
}

bool PairTable::may_join(SymbolId left, SymbolId right) const {
  const Symbol &a = symbols_[left], &b = symbols_[right];
  return a.group >= 0 && b.group >= 0 && (a.group == b.group || a.group == 0 || b.group == 0) &&
         a.length + b.length <= max_length_;
}

void PairTable::lay_out(const WordTable& words, const Alphabet& alphabet, const Poll& poll) {
  const std::size_t most = 1 + unit_count(words) + words.size();
  if (most >= kBack) throw std::length_error("too many symbols");
  cells_.room(most);
  cells_.push({kNoPair, 0});  // so that every symbol has a cell on its left

  UnitMap<std::array<SymbolId, 4>> spellings({kNoSymbol, kNoSymbol, kNoSymbol, kNoSymbol});
  for (const auto& [unit, symbols] : alphabet.spellings) spellings[unit] = symbols;
  PairMap weight_numbers;
  PairMap slots;
  std::size_t done = 0;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const Count count = words.count(index);
    std::uint32_t& number = weight_numbers(count >> 32, static_cast<std::uint32_t>(count));
    if (number == 0) {
      weights_.push_back(count);
      number = static_cast<std::uint32_t>(weights_.size());
    }
    const std::uint32_t weight = number - 1;

    SymbolId previous = kNoSymbol;
    auto append = [&](SymbolId symbol) {
      if (++done % kPollEvery == 0) poll();
      if (symbol != kNoSymbol) {
        symbols_[symbol].uses += count;
        if (previous != kNoSymbol) {
          cells_.back().link = add_to_draft(slots(previous, symbol), previous, symbol, count);
        }
        cells_.push({kNoPair, weight});
      }
      previous = symbol;
    };
    for_each_unit(words.word(index), words.byte_level(),
                  [&](char32_t unit, Place place) { append(spellings[unit][place]); });
    append(alphabet.end_of_word);
  }
}

inline std::uint32_t PairTable::add_to_draft(std::uint32_t& slot, SymbolId left, SymbolId right,
                                             Count weight) {
  if (slot == kNoPair) {
    if (next_id_ + drafts_.size() >= kBack) throw std::length_error("too many pairs");
    slot = next_id_ + static_cast<std::uint32_t>(drafts_.size());
    drafts_.push_back({0, left, right});
  }
  Draft& draft = drafts_[slot - next_id_];
  draft.count += weight;
  ++draft.places;
  return slot;
}

// Makes a pair of each draft worth keeping. `places` are the cells that link to drafts, ascending.
template <class Places>
void PairTable::settle(const Places& places, const Poll& poll) {
  const PairId base = next_id_;
  fresh_.clear();
  for (Draft& draft : drafts_) {
    if (draft.count < floor_ || !may_join(draft.left, draft.right)) continue;
    draft.id = next_id_++;
    if (draft.id >> kBlockBits == blocks_.size()) {
      blocks_.push_back(std::make_unique<Pair[]>(1u << kBlockBits));
    }
    at(draft.id) = {draft.count, draft.left, draft.right,
                    std::unique_ptr<std::uint32_t[]>(new std::uint32_t[draft.places])};
    fresh_.push_back(draft.id);
  }
  std::size_t done = 0;
  for (const std::uint32_t place : places) {
    if (++done % kPollEvery == 0 && poll) poll();
    std::uint32_t& link = cells_[place].link;
    if (link == kNoPair) continue;
    link = drafts_[link - base].id;
    if (link == kNoPair) continue;
    Pair& pair = at(link);
    pair.places[pair.end++] = place;
  }
  drafts_.clear();
}

void PairTable::add_symbol(SymbolId left, SymbolId right, std::string text) {
  const Symbol &a = symbols_[left], &b = symbols_[right];
  symbols_.push_back({std::move(text), std::max(a.group, b.group), a.length + b.length});
  before_new_.push_back(kNoPair);
  after_new_.push_back(kNoPair);
  fresh_.clear();
}

void PairTable::merge(PairId id, std::string text) {
  Pair& merged = at(id);
  const SymbolId made = static_cast<SymbolId>(symbols_.size());
  const std::uint32_t left_length = symbols_[merged.left].length;
  const std::uint32_t length = left_length + symbols_[merged.right].length;
  add_symbol(merged.left, merged.right, std::move(text));

  const auto places = std::move(merged.places);
  // Takes one place from a settled pair, and frees its list when that was the last.
  auto take = [&](PairId link, Count weight) -> const Pair& {
    Pair& pair = at(link);
    if ((pair.count -= weight) == 0) pair.places.reset();
    return pair;
  };
  Count uses = 0;
  changed_.clear();
  for (std::uint32_t i = merged.first; i < merged.end; ++i) {
    if (i + kLookAhead < merged.end) prefetch(&cells_[places[i + kLookAhead]]);
    const std::uint32_t place = places[i];
    Cell& cell = cells_[place];
    if (cell.link != id) continue;
    const Count weight = weights_[cell.weight];
    uses += weight;

    std::uint32_t before = place - 1;
    if (cells_[before].link & kBack) before -= cells_[before].link & ~kBack;
    if (std::uint32_t& link = cells_[before].link; link >= next_id_) {
      // The symbol on the left was made a moment ago, and its cell is in `changed_` already.
      Draft& draft = drafts_[link - next_id_];
      draft.count -= weight;
      --draft.places;
      link = add_to_draft(before_new_[made], made, made, weight);
    } else if (link != kNoPair) {
      const SymbolId neighbour = take(link, weight).left;
      link = add_to_draft(before_new_[neighbour], neighbour, made, weight);
      changed_.push(before);
    }

    cell.link = kNoPair;
    if (std::uint32_t& link = cells_[place + left_length].link; link != kNoPair) {
      const SymbolId neighbour = take(link, weight).right;
      cell.link = add_to_draft(after_new_[neighbour], made, neighbour, weight);
      changed_.push(place);
      link = kNoPair;
    }
    cells_[place + length - 1].link = kBack | (length - 1);
  }
  merged.count = 0;
  symbols_[merged.left].uses -= uses;
  symbols_[merged.right].uses -= uses;
  symbols_[made].uses = uses;

  for (const Draft& draft : drafts_) before_new_[draft.left] = after_new_[draft.right] = kNoPair;
  settle(changed_, nullptr);
}

std::uint32_t PairTable::first_place(PairId id) {
  Pair& pair = at(id);
  while (cells_[pair.places[pair.first]].link != id) ++pair.first;
  return pair.places[pair.first];
}

}  // namespace tokkit::train
