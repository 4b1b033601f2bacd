// Finds the segmentation whose scores have the highest sum. Python twin: stages/unigram.py.
#pragma once
#include <span>
#include <vector>

#include "model/pieces.hpp"
#include "text/char_trie.hpp"
#include "text/scratch.hpp"

namespace tokkit {

// The size of sum at which sentencepiece starts again from zero.
inline constexpr float kRescaleAbove = 100'000;

// A path is a list of ids, with kNoId for each character that is no piece.
class Lattice {
 public:
  Lattice(const Pieces& pieces, std::vector<double> scores, double unknown_score);

  // Sums in double, from zero.
  void search(Text word, Array<Id>& path, Scratch& scratch) const;
  // The same, and returns by how much the path beats every other.
  double search_with_margin(Text word, Array<Id>& path, Scratch& scratch) const;
  // Sums as sentencepiece does: in float, from `total`. Returns the new total.
  float search_from(float total, Text word, Array<Id>& path, Scratch& scratch) const;

  // The id of `text`, or kNoId.
  Id find(Text text) const;
  double score(Id id) const { return id == kNoId ? unknown_score_ : scores_[id]; }
  // The size in bytes of a path's token that begins at `at`.
  std::size_t size(Id id, const Byte* at) const {
    return id == kNoId ? char_size(*at) : lengths_[id].bytes;
  }
  double largest_score() const { return largest_score_; }

 private:
  struct Length {
    std::uint32_t chars, bytes;
  };
  struct Found {
    double total, margin;
  };

  template <class Score, bool kMargin>
  Found best_path(Score total, Text word, Array<Id>& path, Scratch& scratch) const;

  CharTrie trie_;
  std::vector<double> scores_;
  std::vector<Length> lengths_;
  double unknown_score_, largest_score_;
  std::size_t longest_ = 1;
};

}  // namespace tokkit
