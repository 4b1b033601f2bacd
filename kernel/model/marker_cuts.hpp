// Cuts text before each ▁ that no piece can cross, for models that take a whole text as one word.
#pragma once
#include "model/pieces.hpp"
#include "split/splitter.hpp"

namespace tokkit {

inline constexpr std::string_view kMarker = "\u2581";

// Null if ▁ is no piece, since unknown text could then fuse across it. With `after_pieces_only`,
// the character before a cut is a piece too.
SplitterPtr make_marker_cuts(const Pieces& pieces, bool after_pieces_only);

}  // namespace tokkit
