// Draws a Unigram segmentation. Python twin: draw_path in engine/sampling/paths.py.
#pragma once
#include <span>
#include <vector>

#include "sample/random.hpp"
#include "support/pace.hpp"
#include "text/char_trie.hpp"

namespace tokkit {

// Immutable, so threads may share one, each with its own Space.
class PathDrawer {
 public:
  // A token, or kNoId for a character that is no piece, and the character at which it ends.
  struct Step {
    Id id;
    std::size_t end;
  };
  struct Space {
    std::vector<char32_t> points;
    std::vector<Step> edges, path;
    std::vector<double> weights, totals, sums;
    std::vector<std::size_t> last_edges;
  };

  // Every key's id has a score.
  PathDrawer(std::span<const CharTrie::Key> pieces, std::vector<double> scores,
             double unknown_score)
      : trie_(pieces), scores_(std::move(scores)), unknown_score_(unknown_score) {}

  // A path with probability proportional to exp(alpha * its score). It lies in `space`.
  std::span<const Step> draw(Text word, double alpha, Random& random, Space& space,
                             Pace& pace) const;

 private:
  CharTrie trie_;
  std::vector<double> scores_;
  double unknown_score_;
};

}  // namespace tokkit
