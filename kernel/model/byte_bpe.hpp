// BPE on a word's raw bytes, without spelling them in GPT-2's alphabet first.
#pragma once
#include "model/model.hpp"

namespace tokkit {

// Gives the ids of `model`, which has no affixes and owns `merges`. With `whole_words`, a word that
// is a piece is not merged.
ModelPtr make_byte_bpe(ModelPtr model, const Pieces& pieces, const MergeTable& merges,
                       bool whole_words, bool phrases);

}  // namespace tokkit
