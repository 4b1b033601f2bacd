// The merges of a MergeBpe, looked up in its vocabulary. Python twin: stages/bpe.py.
#pragma once
#include "bindings/python.hpp"
#include "model/merging.hpp"

namespace tokkit {

// In order of rank.
struct Merges {
  std::vector<Merge> all;

  // Leaves out those that would make a hidden piece. A repeated merge takes its last rank.
  std::vector<Merge> visible(Id vocab_size, std::span<const Id> hidden) const;
};

Pieces read_pieces(nb::tuple vocab);

// `(pairs, Merges)`, or None if anything is amiss, for the twin to name. A merge is a pair, or a
// line with one space. The pairs hold the strings of `vocab` itself, which saves much memory.
nb::object resolve_merges(nb::tuple vocab, nb::tuple merges, std::size_t prefix_length);

}  // namespace tokkit
