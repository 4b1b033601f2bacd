// Builds each kind of model. In `pieces`, the ids that are hidden from text are empty.
#pragma once
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/merging.hpp"
#include "model/model.hpp"

namespace tokkit {

// What becomes of text that the vocabulary lacks.
struct Fallback {
  Id unknown = kNoId;
  // The id of each <0xAB> piece, or kNoId. Empty without byte fallback.
  std::vector<Id> bytes;

  bool can_spell(std::string_view text) const {
    const auto is_known = [&](char byte) { return bytes[static_cast<Byte>(byte)] != kNoId; };
    return !bytes.empty() && std::all_of(text.begin(), text.end(), is_known);
  }
};

struct MergeSettings {
  bool fuse_unknown, ignore_merges;
  std::string prefix, suffix;
  Id separate_suffix;  // the end-of-word symbol, or kNoId
};

// stages/bpe.py. Without `spelled`, the model is never asked to encode raw bytes. With
// `phrases`, it expects words with spaces in them, which changes only its speed.
ModelPtr make_merge_bpe(Pieces pieces, std::span<const Merge> merges, Fallback fallback,
                        MergeSettings settings, bool spelled, bool phrases);
ModelPtr make_rank_bpe(Pieces pieces, bool spelled, bool phrases);

// stages/wordpiece.py and stages/lookup.py.
ModelPtr make_wordpiece(const Pieces& pieces, Id unknown, std::string_view prefix,
                        std::size_t max_word_length);
ModelPtr make_lookup(Pieces pieces, Id unknown);

// stages/unigram.py. Unmatched ids are empty in `pieces`.
ModelPtr make_unigram(const Pieces& pieces, std::vector<double> scores, double unknown_score,
                      Fallback fallback, bool hides_bytes, bool as_sentencepiece);

// stages/sentencepiece/models.py. Reserved ids are empty in `pieces`.
struct UserSymbol {
  std::string text;
  Id id;  // kNoId if it is hidden
};
// The tokens into which each unused piece falls apart, as (id or kNoId, size in bytes).
using UnusedParts = std::map<Id, std::vector<std::pair<Id, std::size_t>>>;

ModelPtr make_scored_bpe(Pieces pieces, std::span<const double> scores,
                         const std::vector<UserSymbol>& symbols, UnusedParts unused,
                         Fallback fallback, bool spelled);
ModelPtr make_sentencepiece_lookup(Pieces pieces, bool by_word,
                                   const std::vector<UserSymbol>& symbols, Fallback fallback);

}  // namespace tokkit
