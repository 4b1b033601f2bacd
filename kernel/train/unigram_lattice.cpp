#include "train/unigram_lattice.hpp"

#include <algorithm>
#include <array>
#include <functional>

namespace tokkit::unigram {
namespace {

constexpr int kMaxCost = 8191;

// Made by multiplying, since the last bit of exp() differs between machines.
constexpr auto kProbability = [] {
  std::array<double, kMaxCost + 1> table{1.0};
  for (int cost = 1; cost <= kMaxCost; ++cost) table[cost] = table[cost - 1] * 0.9922179382602435;
  return table;
}();

double probability_of(int cost) { return kProbability[std::min(cost, kMaxCost)]; }

template <class T>
using PerPosition = std::array<T, kMaxSegmentLength + 1>;

// Calls `visit(id, end, cost)` for each piece that starts at `start`, longest first.
void each_edge(const Paths& paths, int start, auto visit) {
  std::uint32_t id = paths.longest[start];
  do {
    const Edge edge = paths.pieces[id];
    visit(id, start + edge.length, int{edge.cost});
    id = edge.shorter;
  } while (id != kNoPiece);
}

// A path's cost above its number of tokens, so that one addition and one comparison serve both.
using Key = std::int64_t;
constexpr int kTokenBits = 10;
constexpr Key kNoPath = INT64_MAX;
Key key_of(int cost) { return (Key{cost} << kTokenBits) + 1; }
Best unpack(Key key) { return {key >> kTokenBits, static_cast<int>(key % (1 << kTokenBits))}; }

}  // namespace

int cost_of(double probability) {
  return static_cast<int>(
      std::lower_bound(kProbability.begin(), kProbability.end() - 1, probability, std::greater()) -
      kProbability.begin());
}

void add_expected(Paths paths, double weight, std::span<Sum> expected) {
  // From each position to the end: the least cost, and all paths' probability over that one's.
  PerPosition<int> least;
  PerPosition<double> mass;
  PerPosition<Sum> flow;
  least[paths.length] = 0;
  mass[paths.length] = 1;
  flow[paths.length] = 0;
  const auto share = [&](int start, int end, int cost) {
    return probability_of(cost + least[end] - least[start]) * mass[end];
  };
  for (int start = paths.length - 1; start >= 0; --start) {
    int best = INT32_MAX;
    each_edge(paths, start,
              [&](auto, int end, int cost) { best = std::min(best, cost + least[end]); });
    least[start] = best;
    double total = 0;
    each_edge(paths, start, [&](auto, int end, int cost) { total += share(start, end, cost); });
    mass[start] = total;
    flow[start] = 0;
  }
  flow[0] = static_cast<Sum>(weight);
  for (int start = 0; start < paths.length; ++start) {
    if (!flow[start]) continue;
    const double scale = static_cast<double>(flow[start]) / mass[start];
    each_edge(paths, start, [&](std::uint32_t id, int end, int cost) {
      const auto part = static_cast<Sum>(scale * share(start, end, cost));
      expected[id] += part;
      flow[end] += part;
    });
  }
}

Best add_losses(Paths paths, double weight, bool in_tokens, std::span<Worth> worth) {
  PerPosition<Key> after, before, detour;
  PerPosition<std::uint32_t> choice;
  after[paths.length] = 0;
  before[paths.length] = kNoPath;
  for (int start = paths.length - 1; start >= 0; --start) {
    Key least = kNoPath;
    std::uint32_t chosen = kNoPiece;
    each_edge(paths, start, [&](std::uint32_t id, int end, int cost) {
      const Key key = key_of(cost) + after[end];
      chosen = key < least ? id : chosen;
      least = std::min(least, key);
    });
    after[start] = least;
    choice[start] = chosen;
    before[start] = detour[start] = kNoPath;
  }

  // The first start of a token of the best path, at or after each position.
  PerPosition<int> next;
  next[0] = 0;
  for (int start = 0; start < paths.length;) {
    const int end = start + paths.pieces[choice[start]].length;
    while (start < end) next[++start] = end;
  }

  // A path avoids a token exactly when another edge covers the token's first character.
  before[0] = 0;
  for (int start = 0; start < paths.length; ++start) {
    each_edge(paths, start, [&](std::uint32_t id, int end, int cost) {
      const Key key = before[start] + key_of(cost);
      before[end] = std::min(before[end], key);
      if (next[start] == start && id == choice[start]) return;
      for (int covered = next[start]; covered < end; covered = next[covered + 1]) {
        detour[covered] = std::min(detour[covered], key + after[end]);
      }
    });
  }

  const Best best = unpack(after[0]);
  for (int start = 0; start < paths.length; start = next[start + 1]) {
    Worth& piece = worth[choice[start]];
    piece.uses += static_cast<Sum>(weight);
    if (paths.pieces[choice[start]].length == 1) continue;
    const Best other = unpack(detour[start]);
    const double lost =
        in_tokens ? other.tokens - best.tokens : static_cast<double>(other.cost - best.cost) / 128;
    piece.saved += static_cast<Sum>(weight * lost);
  }
  return best;
}

void add_gains(Paths paths, Paths seeds, double weight, std::span<Worth> worth) {
  if (paths.pieces[paths.longest[0]].length == paths.length) return;
  // The fewest tokens before and after each position.
  PerPosition<int> before, after;
  after[paths.length] = 0;
  before[paths.length] = INT32_MAX;
  for (int start = paths.length - 1; start >= 0; --start) {
    int fewest = INT32_MAX;
    each_edge(paths, start, [&](auto, int end, int) { fewest = std::min(fewest, after[end] + 1); });
    after[start] = fewest;
    before[start] = INT32_MAX;
  }
  before[0] = 0;
  for (int start = 0; start < paths.length; ++start) {
    const int tokens = before[start] + 1;
    each_edge(paths, start,
              [&](auto, int end, int) { before[end] = std::min(before[end], tokens); });
    if (tokens >= after[0]) continue;
    each_edge(seeds, start, [&](std::uint32_t id, int end, int) {
      const int saved = after[0] - tokens - after[end];
      if (saved <= 0) return;
      worth[id].saved += static_cast<Sum>(weight * saved);
      worth[id].uses += static_cast<Sum>(weight);
    });
  }
}

}  // namespace tokkit::unigram
