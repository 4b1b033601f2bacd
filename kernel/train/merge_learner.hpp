// Chooses merges, one after another. Python twin: ReferenceLearner.
#pragma once
#include <array>
#include <string>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "train/pair_table.hpp"

namespace tokkit::train {

enum class TieBreak { kLowestId, kFirstSeen, kSentencepiece, kSubwordNmt };

// The fields of MergeTask that choose among pairs.
struct MergeRules {
  std::unordered_set<std::string> reserved;
  std::string prefix, suffix;
  std::vector<std::pair<SymbolId, SymbolId>> earlier;  // each of symbols that exist by then
  std::u32string spaces;
  std::size_t max_words = SIZE_MAX;
  Count min_frequency = 1;
  TieBreak tie_break = TieBreak::kLowestId;
  bool by_likelihood = false;
};

class MergeLearner {
 public:
  // Left, right, count and score.
  using Merge = std::tuple<SymbolId, SymbolId, Count, double>;

  MergeLearner(const WordTable& words, const Alphabet& alphabet, MergeRules rules,
               const Poll& poll);
  MergeLearner(const MergeLearner&) = delete;

  // Up to `most` more merges; it returns early to let the caller report and be interrupted.
  // Empty when no pair is left.
  std::vector<Merge> learn(std::size_t most);

  [[nodiscard]] const std::vector<Symbol>& symbols() const { return table_.symbols(); }

 private:
  // A pair as it stood when it was queued.
  struct Entry {
    std::uint64_t rank;  // the count, or the bits of the likelihood score: higher is better
    std::uint64_t tie;   // lower is better; the texts decide what this leaves open
    PairId id;
  };

  [[nodiscard]] double score(PairId id) const;
  [[nodiscard]] std::uint64_t rank(PairId id) const;
  [[nodiscard]] bool is_worse(const Entry& a, const Entry& b) const;
  [[nodiscard]] std::string joined(PairId id) const;
  [[nodiscard]] std::string joined(SymbolId left, SymbolId right) const;
  [[nodiscard]] bool is_refused(PairId id, const std::string& text) const;
  Merge repeat_earlier();
  void offer(PairId id);
  void offer_fresh();
  void rescore_pairs_of(SymbolId symbol);
  PairId pop_best();

  MergeRules rules_;
  PairTable table_;
  std::unordered_set<std::string> taken_;
  std::size_t repeated_ = 0;
  std::vector<Entry> heap_;
  // By frequency, a pair waits by its count's bit width until merges come down to that width.
  // Most pairs never reach the heap.
  std::array<std::vector<PairId>, 65> waiting_;
  int width_ = 65;
  // By likelihood, a merge raises the score of every pair that holds one of its two symbols.
  std::vector<std::vector<PairId>> pairs_of_;
  std::size_t sweep_at_ = 1 << 12;
};

}  // namespace tokkit::train
