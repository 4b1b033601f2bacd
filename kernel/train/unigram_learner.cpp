#include "train/unigram_learner.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "support/parallel.hpp"

namespace tokkit::unigram {
namespace {

constexpr std::size_t kBatchLength = 1 << 13;
// Each thread has sums of its own for every piece, so it must have this much text to be worth it.
constexpr std::size_t kLengthPerThread = 1 << 15;
constexpr std::size_t kMaxThreads = 32;

constexpr double kLeastCount = 0.05, kLeastShare = 0.01, kUseWorth = 0.1;

void add(Sum& total, Sum part) { total += part; }
void add(Worth& total, const Worth& part) {
  total.saved += part.saved;
  total.uses += part.uses;
}

// Lowest is best.
using Rank = std::tuple<double, Sum, std::uint32_t>;

void move_best_to_front(std::vector<Rank>& ranks, std::size_t size) {
  if (size < ranks.size()) std::nth_element(ranks.begin(), ranks.begin() + size, ranks.end());
}

}  // namespace

Learner::Learner(Corpus corpus, const SeedRules& rules, Goal goal, std::size_t threads, Poll poll)
    : corpus_(std::move(corpus)),
      goal_(goal),
      threads_(std::min({threads, kMaxThreads, corpus_.text.size() / kLengthPerThread + 1})),
      poll_(std::move(poll)),
      batches_{0},
      seeds_(find_seeds(corpus_, rules, threads_, poll_)) {
  Count characters = 0;
  for (std::size_t segment = 0; segment < corpus_.size(); ++segment) {
    characters += corpus_.counts[segment] * corpus_.length(segment);
    if (corpus_.starts[segment] - corpus_.starts[batches_.back()] >= kBatchLength) {
      batches_.push_back(segment);
    }
  }
  batches_.push_back(corpus_.size());
  unit_ = std::ldexp(1.0, 53 - static_cast<int>(std::bit_width(characters)));
  for (const Seed& seed : seeds_.details) {
    expected_.push_back(static_cast<Sum>(static_cast<double>(seed.frequency) * unit_));
  }
  is_live_.assign(expected_.size(), true);
  select();
}

std::size_t Learner::size() const {
  return std::ranges::count_if(live_, [&](std::uint32_t seed) { return is_droppable(seed); });
}

void Learner::estimate() {
  const auto expected = sum_over_segments<Sum>(
      live_.size(), [&](std::size_t segment, double weight, std::span<Sum> sums) {
        add_expected(paths(lattice_, segment), weight, sums);
      });
  for (std::size_t id = 0; id < live_.size(); ++id) expected_[live_[id]] = expected[id];
  set_costs();
}

Fit Learner::prune(std::size_t size) {
  // One more entry holds the loss and the tokens of the whole corpus.
  const auto worth = sum_over_segments<Worth>(
      live_.size() + 1, [&](std::size_t segment, double weight, std::span<Worth> sums) {
        const Best best = add_losses(paths(lattice_, segment), weight, goal_.fewest_tokens, sums);
        sums.back().saved += static_cast<Sum>(weight * (static_cast<double>(best.cost) / 128));
        sums.back().uses += static_cast<Sum>(corpus_.counts[segment]) * best.tokens;
      });
  std::vector<Rank> ranks;
  for (std::size_t id = 0; id < live_.size(); ++id) {
    const std::uint32_t seed = live_[id];
    if (!is_droppable(seed)) continue;
    const double value = goal_.fewest_tokens ? on_new_text(worth[id]) +
                                                   kUseWorth * static_cast<double>(expected_[seed])
                                             : static_cast<double>(worth[id].saved);
    ranks.emplace_back(-value, -expected_[seed], seed);
  }
  if (size < ranks.size()) {
    move_best_to_front(ranks, size);
    for (const Rank& rank : std::span(ranks).subspan(size)) is_live_[std::get<2>(rank)] = false;
    select();
  }
  return {static_cast<double>(worth.back().saved) / unit_, static_cast<Count>(worth.back().uses)};
}

void Learner::restore(std::size_t most) {
  const auto worth = sum_over_segments<Worth>(
      is_live_.size(), [&](std::size_t segment, double weight, std::span<Worth> sums) {
        add_gains(paths(lattice_, segment), paths(seeds_.lattice, segment), weight, sums);
      });
  std::vector<Rank> ranks;
  for (std::uint32_t seed = 0; seed < worth.size(); ++seed) {
    if (worth[seed].saved) ranks.emplace_back(-on_new_text(worth[seed]), -worth[seed].uses, seed);
  }
  move_best_to_front(ranks, most);
  for (const Rank& rank : std::span(ranks).first(std::min(most, ranks.size()))) {
    const std::uint32_t seed = std::get<2>(rank);
    is_live_[seed] = true;
    expected_[seed] = worth[seed].uses;
  }
  select();
}

std::vector<std::pair<std::u32string_view, int>> Learner::pieces() const {
  std::vector<std::pair<std::u32string_view, int>> pieces;
  for (std::size_t id = 0; id < live_.size(); ++id) {
    const char32_t* text = &corpus_.text[seeds_.details[live_[id]].position];
    pieces.push_back({{text, lattice_.pieces[id].length}, lattice_.pieces[id].cost});
  }
  return pieces;
}

bool Learner::is_droppable(std::uint32_t seed) const {
  return seeds_.lattice.pieces[seed].length > 1 &&
         !(goal_.keep_given && seeds_.details[seed].cost >= 0);
}

double Learner::on_new_text(const Worth& worth) const {
  const auto saved = static_cast<double>(worth.saved), uses = static_cast<double>(worth.uses);
  return saved * (uses > unit_ ? std::max(1 - unit_ / uses, kLeastShare) : kLeastShare);
}

Paths Learner::paths(const SeedLattice& lattice, std::size_t segment) const {
  return {lattice.pieces.data(), &lattice.longest[corpus_.starts[segment]],
          static_cast<int>(corpus_.length(segment))};
}

template <class T>
std::vector<T> Learner::sum_over_segments(std::size_t size, auto add_segment) const {
  std::vector<std::vector<T>> sums(threads_);
  run_tasks(
      batches_.size() - 1, threads_, poll_, [&](std::size_t batch, std::size_t worker, auto&) {
        sums[worker].resize(size);
        for (std::size_t segment = batches_[batch]; segment < batches_[batch + 1]; ++segment) {
          add_segment(segment, static_cast<double>(corpus_.counts[segment]) * unit_, sums[worker]);
        }
      });
  sums[0].resize(size);
  for (const std::vector<T>& part : std::span(sums).subspan(1)) {
    for (std::size_t id = 0; id < part.size(); ++id) add(sums[0][id], part[id]);
  }
  return std::move(sums[0]);
}

// Makes `lattice_` that of the live seeds.
void Learner::select() {
  const SeedLattice& all = seeds_.lattice;
  // For each seed, the longest live piece that it starts with. An empty corpus still has a kEnd.
  std::vector<std::uint32_t> nearest(all.pieces.size() + 1);
  live_.clear();
  lattice_.pieces.clear();
  for (std::uint32_t seed = 0; seed < all.pieces.size(); ++seed) {
    const Edge& edge = all.pieces[seed];
    const std::uint32_t shorter = edge.shorter == kNoPiece ? kNoPiece : nearest[edge.shorter];
    nearest[seed] = is_live_[seed] ? static_cast<std::uint32_t>(live_.size()) : shorter;
    if (!is_live_[seed]) continue;
    live_.push_back(seed);
    lattice_.pieces.push_back({shorter, edge.length, 0});
  }
  lattice_.longest.resize(all.longest.size());
  run_tasks(batches_.size() - 1, threads_, poll_, [&](std::size_t batch, auto, auto&) {
    const std::uint32_t end = corpus_.starts[batches_[batch + 1]];
    for (std::uint32_t at = corpus_.starts[batches_[batch]]; at < end; ++at) {
      lattice_.longest[at] = nearest[all.longest[at]];
    }
  });
  set_costs();
}

void Learner::set_costs() {
  std::vector<double> weights;
  double total = 0;
  for (const std::uint32_t seed : live_) {
    const double count = std::max(static_cast<double>(expected_[seed]) / unit_, kLeastCount);
    weights.push_back(goal_.fewest_tokens ? std::sqrt(count * std::sqrt(count)) : count);
    total += weights.back();
  }
  for (std::size_t id = 0; id < live_.size(); ++id) {
    const int given = seeds_.details[live_[id]].cost;
    lattice_.pieces[id].cost =
        static_cast<std::uint16_t>(given >= 0 ? given : cost_of(weights[id] / total));
  }
}

}  // namespace tokkit::unigram
