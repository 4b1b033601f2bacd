#include "train/merge_learner.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <functional>

#include "train/units.hpp"

namespace tokkit::train {
namespace {

constexpr std::chrono::milliseconds kTurn{50};

// As Python's str.count.
std::size_t occurrences(std::string_view text, std::string_view mark) {
  std::size_t found = 0;
  for (auto at = text.find(mark); at != text.npos; at = text.find(mark, at + mark.size())) ++found;
  return found;
}

std::size_t count_words(std::string_view text, std::u32string_view spaces) {
  std::size_t words = 0;
  bool after_space = true;
  for_each_unit(text, false, [&](char32_t unit, Place) {
    const bool is_space = spaces.find(unit) != spaces.npos;
    if (after_space && !is_space) ++words;
    after_space = is_space;
  });
  return words;
}

}  // namespace

MergeLearner::MergeLearner(const WordTable& words, const Alphabet& alphabet, MergeRules rules,
                           const Poll& poll)
    : rules_(std::move(rules)),
      // An earlier merge is made however rare its pair is here.
      table_(words, alphabet, rules_.min_frequency, rules_.earlier, poll),
      taken_(std::move(rules_.reserved)) {
  rules_.min_frequency = std::max<Count>(rules_.min_frequency, 1);
  for (const Symbol& symbol : symbols()) taken_.insert(symbol.text);
  if (rules_.by_likelihood) width_ = 0;
  offer_fresh();
}

std::vector<MergeLearner::Merge> MergeLearner::learn(std::size_t most) {
  std::vector<Merge> merges;
  const auto deadline = std::chrono::steady_clock::now() + kTurn;
  while (merges.size() < most && (merges.empty() || std::chrono::steady_clock::now() < deadline)) {
    if (repeated_ < rules_.earlier.size()) {
      merges.push_back(repeat_earlier());
      continue;
    }
    const PairId id = pop_best();
    if (id == kNoPair) break;
    std::string text = joined(id);
    if (is_refused(id, text)) continue;
    const PairTable::Pair pair = table_.pair(id);
    merges.emplace_back(pair.left, pair.right, pair.count, score(id));
    taken_.insert(text);
    table_.merge(id, std::move(text));
    if (rules_.by_likelihood) {
      rescore_pairs_of(pair.left);
      if (pair.right != pair.left) rescore_pairs_of(pair.right);
    }
    offer_fresh();
  }
  return merges;
}

MergeLearner::Merge MergeLearner::repeat_earlier() {
  const auto [left, right] = rules_.earlier[repeated_++];
  const PairId id = table_.find(left, right);
  const Count count = table_.pair(id).count;
  std::string text = joined(left, right);
  taken_.insert(text);
  if (count == 0) {
    table_.add_symbol(left, right, std::move(text));
  } else {
    table_.merge(id, std::move(text));
  }
  offer_fresh();
  return {left, right, count, static_cast<double>(count)};
}

double MergeLearner::score(PairId id) const {
  const PairTable::Pair pair = table_.pair(id);
  const auto count = static_cast<double>(pair.count);
  if (!rules_.by_likelihood) return count;
  return count / (static_cast<double>(symbols()[pair.left].uses) *
                  static_cast<double>(symbols()[pair.right].uses));
}

std::uint64_t MergeLearner::rank(PairId id) const {
  const Count count = table_.pair(id).count;
  // Positive doubles are in the order of their bits.
  return rules_.by_likelihood && count != 0 ? std::bit_cast<std::uint64_t>(score(id)) : count;
}

bool MergeLearner::is_worse(const Entry& a, const Entry& b) const {
  if (a.rank != b.rank) return a.rank < b.rank;
  if (a.tie != b.tie) return a.tie > b.tie;
  auto texts = [&](PairId id) {
    return std::tie(symbols()[table_.pair(id).left].text, symbols()[table_.pair(id).right].text);
  };
  if (rules_.tie_break == TieBreak::kSubwordNmt) return texts(a.id) < texts(b.id);
  if (const auto order = joined(a.id) <=> joined(b.id); order != 0) return order > 0;
  return texts(a.id) > texts(b.id);
}

std::string MergeLearner::joined(PairId id) const {
  return joined(table_.pair(id).left, table_.pair(id).right);
}

std::string MergeLearner::joined(SymbolId left, SymbolId right) const {
  std::string text = symbols()[left].text;
  return text.append(symbols()[right].text, rules_.prefix.size());
}

bool MergeLearner::is_refused(PairId id, const std::string& text) const {
  if (taken_.contains(text)) return true;
  if (text.size() > rules_.max_words && count_words(text, rules_.spaces) > rules_.max_words) {
    return true;
  }
  if (rules_.suffix.empty()) return false;
  auto marks = [&](SymbolId symbol) { return occurrences(symbols()[symbol].text, rules_.suffix); };
  return occurrences(text, rules_.suffix) >
         marks(table_.pair(id).left) + marks(table_.pair(id).right);
}

void MergeLearner::offer(PairId id) {
  const PairTable::Pair pair = table_.pair(id);
  if (pair.count < rules_.min_frequency) return;
  if (const int width = static_cast<int>(std::bit_width(pair.count)); width < width_) {
    waiting_[width].push_back(id);
    return;
  }
  std::uint64_t tie = 0;
  switch (rules_.tie_break) {
    case TieBreak::kLowestId:
      tie = std::uint64_t{pair.left} << 32 | pair.right;
      break;
    case TieBreak::kFirstSeen:
      tie = table_.first_place(id);
      break;
    case TieBreak::kSentencepiece:
      tie = symbols()[pair.left].length + symbols()[pair.right].length;
      break;
    case TieBreak::kSubwordNmt:
      break;
  }
  heap_.push_back({rank(id), tie, id});
  std::ranges::push_heap(heap_, std::bind_front(&MergeLearner::is_worse, this));
}

void MergeLearner::offer_fresh() {
  for (const PairId id : table_.fresh()) offer(id);
  if (!rules_.by_likelihood) return;
  pairs_of_.resize(symbols().size());
  for (const PairId id : table_.fresh()) {
    const PairTable::Pair pair = table_.pair(id);
    pairs_of_[pair.left].push_back(id);
    if (pair.right != pair.left) pairs_of_[pair.right].push_back(id);
  }
  if (heap_.size() > sweep_at_) {
    std::erase_if(heap_, [&](const Entry& entry) { return entry.rank != rank(entry.id); });
    std::ranges::make_heap(heap_, std::bind_front(&MergeLearner::is_worse, this));
    sweep_at_ = std::max(sweep_at_, heap_.size() * 2);
  }
}

void MergeLearner::rescore_pairs_of(SymbolId symbol) {
  std::erase_if(pairs_of_[symbol], [&](PairId id) { return table_.pair(id).count == 0; });
  for (const PairId id : pairs_of_[symbol]) offer(id);
}

PairId MergeLearner::pop_best() {
  while (true) {
    while (heap_.empty()) {
      if (width_ == 0) return kNoPair;
      const std::vector<PairId> due = std::move(waiting_[--width_]);
      for (const PairId id : due) offer(id);
    }
    std::ranges::pop_heap(heap_, std::bind_front(&MergeLearner::is_worse, this));
    const Entry best = heap_.back();
    heap_.pop_back();
    if (table_.pair(best.id).count < rules_.min_frequency) continue;
    const bool has_moved =
        rules_.tie_break == TieBreak::kFirstSeen && best.tie != table_.first_place(best.id);
    if (best.rank == rank(best.id) && !has_moved) return best.id;
    // By likelihood, the pair was queued again when its score changed.
    if (!rules_.by_likelihood) offer(best.id);
  }
}

}  // namespace tokkit::train
