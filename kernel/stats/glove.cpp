#include "stats/glove.hpp"

#include <cmath>
#include <numeric>

#include "support/parallel.hpp"
#include "support/simd.hpp"

namespace tokkit::stats {
namespace {

constexpr std::size_t kLanes = 8;

// The order of the sums is fixed, so that every chip, and the twin, rounds alike.
TOKKIT_INLINE double dot(const float* left, const float* right, std::size_t size) {
  double lanes[kLanes] = {};
  std::size_t at = 0;
  for (; at + kLanes <= size; at += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      lanes[lane] += left[at + lane] * right[at + lane];
    }
  }
  for (; at < size; ++at) lanes[at % kLanes] += left[at] * right[at];
  return std::accumulate(lanes, lanes + kLanes, 0.0);
}

TOKKIT_INLINE void descend(float& value, float& squares, float gradient, float rate) {
  squares += gradient * gradient;
  value -= rate * gradient / std::sqrt(squares);
}

TOKKIT_INLINE void step(float* __restrict word, float* __restrict context, std::size_t size,
                        const float* target, float rate) {
  const double error = dot(word, context, size) + word[size] + context[size] - target[0];
  const float slope = static_cast<float>(2 * error * target[1]);
  float* const word_squares = word + size + 1;
  float* const context_squares = context + size + 1;
  for (std::size_t at = 0; at < size; ++at) {
    const float of_word = slope * context[at], of_context = slope * word[at];
    descend(word[at], word_squares[at], of_word, rate);
    descend(context[at], context_squares[at], of_context, rate);
  }
  descend(word[size], word_squares[size], slope, rate);
  descend(context[size], context_squares[size], slope, rate);
}

TOKKIT_INLINE void fit(GloveModel model, GlovePairs pairs, std::size_t start, std::size_t end,
                       Pace& pace) {
  const std::size_t size = model.dimensions, role = 2 * (size + 1);
  for (std::size_t pair = start; pair < end; ++pair) {
    float* const low = model.rows + 2 * role * pairs.words[2 * pair];
    float* const high = model.rows + 2 * role * pairs.words[2 * pair + 1];
    step(low, high + role, size, pairs.targets + 2 * pair, model.rate);
    if (low != high) step(high, low + role, size, pairs.targets + 2 * pair, model.rate);
    pace.step(size);
  }
}

#ifdef TOKKIT_X86
TOKKIT_AVX2 void fit_avx2(GloveModel model, GlovePairs pairs, std::size_t start, std::size_t end,
                          Pace& pace) {
  fit(model, pairs, start, end, pace);
}
#endif

}  // namespace

void fit_blocks(const GloveModel& model, const GlovePairs& pairs,
                std::span<const std::int64_t> bounds, std::size_t threads, const Poll& poll) {
  run_tasks(bounds.size() - 1, threads, poll, [&](std::size_t block, std::size_t, const Poll& own) {
    Pace pace(own);
#ifdef TOKKIT_X86
    if (use_avx2()) return fit_avx2(model, pairs, bounds[block], bounds[block + 1], pace);
#endif
    fit(model, pairs, bounds[block], bounds[block + 1], pace);
  });
}

}  // namespace tokkit::stats
