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

  // Sums in double, from zero. It is quicker some time after `prepare`.
  void search(Text word, Array<Id>& path, Scratch& scratch) const;
  // The same, and returns by how much the path beats every other.
  double search_with_margin(Text word, Array<Id>& path, Scratch& scratch) const;
  // Sums as sentencepiece does: in float, from `total`. Returns the new total.
  float search_from(float total, Text word, Array<Id>& path, Scratch& scratch) const;

  // Asks for the memory that a search of `word` will read first.
  void prepare(Text word) const;

  // The id of `text`, or kNoId.
  Id find(Text text) const;
  double score(Id id) const { return entry(id).score; }
  // The size in bytes of a path's token that begins at `at`.
  std::size_t size(Id id, const Byte* at) const {
    return id == kNoId ? char_size(*at) : entry(id).bytes;
  }
  double largest_score() const { return largest_score_; }

 private:
  // Together, so that one wait for memory brings all that a search needs of a piece.
  struct Entry {
    double score;
    std::uint32_t chars, bytes;
  };
  struct Found {
    double total, margin;
  };

  // The last is that of kNoId.
  const Entry& entry(Id id) const {
    return entries_[std::min<std::size_t>(id, entries_.size() - 1)];
  }

  void find_edges(std::span<const std::uint32_t> points, Array<std::uint64_t>& edges,
                  Pace& pace) const;
  template <class Score, bool kMargin>
  Found best_path(Score total, Text word, Array<Id>& path, Scratch& scratch) const;

  CharTrie trie_;
  Array<Entry> entries_;
  double largest_score_;
  std::size_t longest_ = 1;
};

}  // namespace tokkit
