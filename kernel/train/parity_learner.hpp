// Gives each merge to the group that is worst off. Python twin: ReferenceParityLearner.
#pragma once
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "train/pair_map.hpp"
#include "train/pair_table.hpp"

namespace tokkit::train {

// The fields of MergeTask and ParityTask that choose among groups and pairs.
struct ParityRules {
  std::unordered_set<std::string> reserved;
  Count min_frequency = 1;
  bool ties_by_text = false;   // "subword_nmt", else "lowest_id"
  std::vector<double> ratios;  // one for each group, or none if there is parallel text
  std::size_t global_merges = 0;
  std::size_t window_size = 0;
  double alpha = 0;
};

class ParityLearner {
 public:
  // Left, right, count and score.
  using Merge = std::tuple<SymbolId, SymbolId, Count, double>;
  using Tables = std::span<const WordTable* const>;

  // `parallel` has a table for each group, or none.
  ParityLearner(Tables groups, Tables parallel, const Alphabet& alphabet, ParityRules rules,
                const Poll& poll);
  ParityLearner(const ParityLearner&) = delete;

  // Up to `most` more merges; it returns early to let the caller report and be interrupted.
  // Empty when no pair is left.
  std::vector<Merge> learn(std::size_t most);

  // How often each symbol stands in the groups' words.
  [[nodiscard]] std::vector<Count> uses() const;

 private:
  // A pair, with its count when it was queued.
  struct Entry {
    Count count;
    SymbolId left, right;
  };

  // One body of words. Its table numbers only the symbols that were made in it.
  struct Body {
    Body(const WordTable& words, const Alphabet& alphabet, const Poll& poll);
    [[nodiscard]] Count count(SymbolId left, SymbolId right) const;
    // Whether the pair was there.
    bool merge(SymbolId left, SymbolId right, SymbolId made);
    void index_fresh();

    PairTable table;
    std::vector<SymbolId> shared_id;  // of each of the table's symbols
    PairMap pairs;                    // by shared ids
    Count start_tokens = 0, tokens = 0;
  };

  // The pairs of some bodies, by their count in all of those.
  struct Queue {
    [[nodiscard]] Count count(SymbolId left, SymbolId right) const;

    std::span<const Body> bodies;
    std::vector<Entry> heap;
  };

  [[nodiscard]] bool is_worse(const Entry& a, const Entry& b) const;
  [[nodiscard]] double need(std::size_t group) const;
  void offer(Queue& queue, SymbolId left, SymbolId right);
  void offer_fresh(std::size_t group);
  std::optional<Entry> pop_best(Queue& queue);
  std::optional<std::size_t> take_turn();
  std::optional<Entry> next_pair();

  ParityRules rules_;
  std::vector<std::string> texts_;  // of the symbols
  std::vector<Body> groups_, parallel_;
  std::vector<Queue> queues_;
  Queue global_;
  std::vector<bool> is_spent_;
  std::deque<std::size_t> window_;
  std::vector<std::size_t> turns_;  // of each group, within the window
  std::size_t made_ = 0;
};

}  // namespace tokkit::train
