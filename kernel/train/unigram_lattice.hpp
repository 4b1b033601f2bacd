// The passes over one segment's lattice. Python twin: training/unigram/lattice.py.
//
// Costs are negative log probabilities in 1/128 nats. Sums over segments are integers, in the unit
// of `weight`, so they are the same in any order.
#pragma once
#include <cstdint>
#include <span>

#include "train/unigram_seeds.hpp"

namespace tokkit::unigram {

using Sum = std::int64_t;

// The smallest cost whose probability is at most this one, or the largest cost there is.
int cost_of(double probability);

// One segment's part of a SeedLattice.
struct Paths {
  const Edge* pieces;
  const std::uint32_t* longest;
  int length;
};

// What a piece is worth to the segments that use it, or would.
struct Worth {
  Sum saved = 0;
  Sum uses = 0;
};

struct Best {
  std::int64_t cost;
  int tokens;
};

// Forward-backward: adds how often each piece is expected to be used.
void add_expected(Paths paths, double weight, std::span<Sum> expected);

// Finds the best path. Adds, for each piece on it, how much worse the best path without that token
// is: in tokens, or else in nats.
Best add_losses(Paths paths, double weight, bool in_tokens, std::span<Worth> worth);

// Adds the tokens that each piece of `seeds` would save if it alone joined those of `paths`.
void add_gains(Paths paths, Paths seeds, double weight, std::span<Worth> worth);

}  // namespace tokkit::unigram
