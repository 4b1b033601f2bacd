// AdaGrad on GloVe's loss. Python twin: fit_blocks in stats/glove.py.
#pragma once
#include <cstdint>
#include <span>

#include "support/pace.hpp"

namespace tokkit::stats {

struct GloveModel {
  // Four rows for each word: its vector, that vector's sums of squared gradients, and the same two
  // for the word as a context. A row is `dimensions` numbers, then the bias.
  float* rows;
  std::size_t dimensions;
  float rate;
};

// For each pair, two words of the model, then log X and f(X) of their count X.
struct GlovePairs {
  const std::uint32_t* words;
  const float* targets;
};

// Steps once through each pair, both ways round. Block b is the pairs bounds[b] to bounds[b + 1].
// No word may be in two blocks, so the result does not depend on `threads`.
void fit_blocks(const GloveModel& model, const GlovePairs& pairs,
                std::span<const std::int64_t> bounds, std::size_t threads, const Poll& poll);

}  // namespace tokkit::stats
