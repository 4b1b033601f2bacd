// BPE-dropout. Python twin: merge_with_dropout in engine/sampling/dropout.py.
#pragma once
#include <span>
#include <vector>

#include "sample/random.hpp"
#include "support/pace.hpp"
#include "text/text.hpp"

namespace tokkit {

// Immutable, so threads may share one, each with its own Space.
class DropoutMerger {
 public:
  struct Rule {
    Id left = kNoId, right = kNoId;
    std::uint32_t rank = 0;
    Id merged = kNoId;
  };
  struct Candidate {
    std::uint64_t order;  // the rank, then the position
    const Rule* rule;
    bool operator>(const Candidate& other) const { return order > other.order; }
  };
  struct Space {
    std::vector<std::uint32_t> following, preceding;
    std::vector<Candidate> queue, dropped;
  };

  // No pair is given twice. With `retries`, a dropped merge may fire after the next one.
  DropoutMerger(std::span<const Rule> rules, bool retries);

  // Merges `symbols` in place, dropping each merge with probability `dropout`.
  void merge(std::vector<Id>& symbols, double dropout, Random& random, Space& space,
             Pace& pace) const;

 private:
  // The slot that holds the pair, or the empty one where it would go.
  std::size_t slot_of(Id left, Id right) const;

  std::vector<Rule> slots_;
  bool retries_;
};

}  // namespace tokkit
