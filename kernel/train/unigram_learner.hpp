// A Unigram vocabulary in training. Python twin: training/unigram/reference.py.
#pragma once
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "train/unigram_lattice.hpp"

namespace tokkit::unigram {

struct Goal {
  bool fewest_tokens;  // else the greatest likelihood
  bool keep_given;
};

// Of the best segmentations of the corpus.
struct Fit {
  double loss;  // negative log likelihood
  Count tokens;
};

// Starts with every seed. Results depend on neither `threads` nor the order of the segments.
// Not for two threads at once; after `poll` has thrown, it can only be destroyed.
class Learner {
 public:
  Learner(Corpus corpus, const SeedRules& rules, Goal goal, std::size_t threads, Poll poll);

  // The number of pieces that may be dropped.
  [[nodiscard]] std::size_t size() const;
  // One step of EM.
  void estimate();
  // Keeps the `size` droppable pieces that are worth most. Returns the fit from before.
  Fit prune(std::size_t size);
  // Takes back at most `most` dropped seeds, those that would save most tokens.
  void restore(std::size_t most);
  // With their costs, in code point order. The views are into this object.
  [[nodiscard]] std::vector<std::pair<std::u32string_view, int>> pieces() const;

 private:
  [[nodiscard]] bool is_droppable(std::uint32_t seed) const;
  [[nodiscard]] double on_new_text(const Worth& worth) const;
  [[nodiscard]] Paths paths(const SeedLattice& lattice, std::size_t segment) const;
  template <class T>
  std::vector<T> sum_over_segments(std::size_t size, auto add) const;
  void select();
  void set_costs();

  Corpus corpus_;
  Goal goal_;
  std::size_t threads_;
  Poll poll_;
  double unit_;                       // what one use of a piece adds to a Sum
  std::vector<std::size_t> batches_;  // the first segment of each task, and the end of the last
  Seeds seeds_;
  std::vector<bool> is_live_;        // of each seed
  std::vector<Sum> expected_;        // of each seed
  std::vector<std::uint32_t> live_;  // the seed of each piece of `lattice_`
  SeedLattice lattice_;
};

}  // namespace tokkit::unigram
