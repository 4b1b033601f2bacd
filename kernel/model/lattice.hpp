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

  // Calls `visit(id)` along the best path, summed in `Score` from `total`, and returns the new
  // total. It is quicker some time after `prepare`.
  template <class Score, class Visit>
  Score search(Score total, Text word, Scratch& scratch, Visit visit) const {
    if (word.size <= kHugeWord || longest_ > kMostChars) {
      const auto path = scratch.numbers.borrow();
      total = static_cast<Score>(best_path<Score, false>(total, word, *path, scratch).total);
      for (const Id id : *path) visit(id);
      return total;
    }
    // A search keeps a step for each character. Lengths take a quarter of the memory of ids.
    Array<Byte> lengths;
    total = static_cast<Score>(best_path<Score, false>(total, word, lengths, scratch).total);
    std::size_t end = 0;
    for (Byte chars : lengths) {
      const std::size_t begin = end;
      for (; chars; --chars) end += char_size(word.data[end]);
      visit(find(word.slice(begin, end)));
      scratch.pace.step(end - begin);
    }
    return total;
  }
  // Sums in double, from zero, and returns by how much the path beats every other.
  double search_with_margin(Text word, Array<Id>& path, Scratch& scratch) const;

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
  static constexpr std::size_t kHugeWord = 1 << 20, kMostChars = 253;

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
  // A step of the path is a token's id, or as a Byte its length in characters.
  template <class Score, bool kMargin, class Step>
  Found best_path(Score total, Text word, Array<Step>& path, Scratch& scratch) const;

  CharTrie trie_;
  Array<Entry> entries_;
  double largest_score_;
  std::size_t longest_ = 1;
};

}  // namespace tokkit
