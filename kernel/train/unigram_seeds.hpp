// The substrings that Unigram training starts from. Python twin: training/unigram/seeds.py.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

#include "train/unigram_corpus.hpp"

namespace tokkit::unigram {

inline constexpr std::uint32_t kNoPiece = UINT32_MAX;
// In place of a cost: the piece's cost is to be learned, or it may not be a piece at all.
inline constexpr int kLearned = -1, kReserved = -2;

struct KnownPiece {
  std::u32string text;
  int cost;  // that of a given piece, or kReserved
};

struct SeedRules {
  std::uint32_t max_length;
  Count min_frequency;
  // Bounds on the number of seeds, apart from characters and given pieces.
  std::size_t at_least, at_most;
  // Sorted by text, each once. A given piece is a seed wherever it occurs.
  std::vector<KnownPiece> known;
};

struct Seed {
  Count frequency;
  std::uint32_t position;  // of one occurrence in the corpus
  int cost;                // that of a given piece, or kLearned
};

// What a lattice needs of a piece.
struct Edge {
  std::uint32_t shorter;  // the longest piece that is a proper prefix, or kNoPiece
  std::uint16_t length;
  std::uint16_t cost;
};

// Every way to cut the corpus into pieces.
struct SeedLattice {
  // In code point order. Every character of the corpus is one.
  std::vector<Edge> pieces;
  // The longest piece that starts at each position, or 0 at kEnd. Following `shorter` gives the
  // others, so no pass over the corpus ever looks a piece up.
  std::vector<std::uint32_t> longest;
};

struct Seeds {
  SeedLattice lattice;
  std::vector<Seed> details;  // of each of its pieces
};

// Sorts the suffixes as deep as the longest piece allowed.
Seeds find_seeds(const Corpus& corpus, const SeedRules& rules, std::size_t threads,
                 const Poll& poll);

}  // namespace tokkit::unigram
