// The models. engine/native/models.py builds them from a spec.
#include "model/models.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings/python_stages.hpp"

namespace tokkit {
namespace {

class PythonModel final : public ModelOf<PythonModel> {
 public:
  explicit PythonModel(nb::callable tokenize) : tokenize_(std::move(tokenize)) {}

  template <class Out>
  void run(Text word, Out& out, Scratch&) const {
    const std::vector<std::size_t> starts = char_starts(word);
    const GilHeld gil;
    for (const nb::handle match : call_python(tokenize_, to_str(word.view()))) {
      const auto [id, start, end] = nb::cast<std::tuple<Id, std::size_t, std::size_t>>(match);
      if (id > CacheTable::kIdMask)
        throw std::overflow_error("The model gave an id past the limit.");
      emit(out, id, starts.at(start), starts.at(end));
    }
  }

 private:
  nb::callable tokenize_;
};

std::shared_ptr<Pieces> read_pieces(nb::tuple vocab) {
  auto pieces = std::make_shared<Pieces>();
  Buffer buffer;
  Pace pace;
  for (const nb::handle piece : vocab) {
    pieces->add(piece.is_none() ? ""
                                : read_input(input_of(piece.ptr()), false, buffer, pace).view());
  }
  return pieces;
}

using Ids = std::vector<Id>;

// From MergeBpe.merge_ids, leaving out the merges that would make a hidden piece.
std::vector<Merge> read_merges(const std::tuple<Ids, Ids, Ids>& columns, const Pieces& pieces,
                               const Ids& hidden) {
  const auto& [lefts, rights, joined] = columns;
  if (joined.size() > kNoRank) throw nb::value_error("too many merges");
  std::vector<bool> is_hidden(pieces.size()), is_made(pieces.size());
  for (const Id id : hidden) is_hidden.at(id) = true;
  std::vector<Merge> merges;
  merges.reserve(joined.size());
  bool may_repeat = false;
  for (std::uint32_t rank = 0; rank < joined.size(); ++rank) {
    const Id merged = joined[rank];
    if (is_hidden.at(merged)) continue;
    merges.push_back({lefts.at(rank), rights.at(rank), rank, merged});
    may_repeat |= is_made[merged];
    is_made[merged] = true;
  }
  if (may_repeat) {
    // A repeated merge takes its last rank.
    const auto pair_of = [](Merge merge) { return std::uint64_t{merge.left} << 32 | merge.right; };
    std::ranges::reverse(merges);
    std::ranges::stable_sort(merges, {}, pair_of);
    merges.erase(std::ranges::unique(merges, {}, pair_of).begin(), merges.end());
  }
  return merges;
}

using SymbolRows = std::vector<std::pair<std::string, Id>>;

std::vector<UserSymbol> read_symbols(const SymbolRows& rows) {
  std::vector<UserSymbol> symbols;
  for (const auto& [text, id] : rows) symbols.push_back({text, id});
  return symbols;
}

}  // namespace

void bind_models(nb::module_& module) {
  using namespace nb::literals;
  module.attr("NO_ID") = kNoId;
  module.attr("MAX_RANKS") = kNoRank;
  module.def("allow_cache", [](bool allowed) { WordCache::enabled = allowed; });
  nb::class_<Pieces>(module, "Pieces");
  module.def("pieces", read_pieces);
  nb::class_<Fallback>(module, "Fallback")
      .def("__init__", [](Fallback* self, Id unknown, Ids bytes) {
        if (!bytes.empty() && bytes.size() != 256)
          throw nb::value_error("expected 256 byte pieces");
        new (self) Fallback{unknown, std::move(bytes)};
      });

  nb::class_<Model>(module, "Model");
  module.def("python_model", [](nb::callable tokenize) -> ModelPtr {
    return std::make_shared<PythonModel>(std::move(tokenize));
  });
  module.def(
      "merge_bpe",
      [](const Pieces& pieces, const Ids& hidden, const std::tuple<Ids, Ids, Ids>& merge_ids,
         Fallback fallback, bool fuse_unknown, bool ignore_merges, std::string prefix,
         std::string suffix, Id end_of_word, bool spelled) {
        return make_merge_bpe(pieces.without(hidden), read_merges(merge_ids, pieces, hidden),
                              fallback, {fuse_unknown, ignore_merges, prefix, suffix, end_of_word},
                              spelled);
      },
      "pieces"_a, "hidden"_a, "merge_ids"_a, "fallback"_a, "fuse_unknown"_a, "ignore_merges"_a,
      "prefix"_a, "suffix"_a, "end_of_word"_a, "spelled"_a);
  module.def("rank_bpe", [](const Pieces& pieces, const Ids& hidden, bool spelled) {
    return make_rank_bpe(pieces.without(hidden), spelled);
  });
  module.def("wordpiece", [](const Pieces& pieces, const Ids& hidden, Id unknown,
                             const std::string& prefix, std::size_t max_word_length) {
    return make_wordpiece(pieces.without(hidden), unknown, prefix, max_word_length);
  });
  module.def("lookup", [](const Pieces& pieces, const Ids& hidden, Id unknown) {
    return make_lookup(pieces.without(hidden), unknown);
  });
  module.def("unigram",
             [](const Pieces& pieces, const Ids& hidden, std::vector<double> scores,
                double unknown_score, Fallback fallback, bool hides_bytes, bool as_sentencepiece) {
               return make_unigram(pieces.without(hidden), std::move(scores), unknown_score,
                                   fallback, hides_bytes, as_sentencepiece);
             });
  module.def("scored_bpe",
             [](const Pieces& pieces, const Ids& hidden, std::vector<double> scores,
                const SymbolRows& symbols, UnusedParts unused, Fallback fallback, bool spelled) {
               return make_scored_bpe(pieces.without(hidden), scores, read_symbols(symbols), unused,
                                      fallback, spelled);
             });
  module.def("sentencepiece_lookup", [](const Pieces& pieces, const Ids& hidden, bool by_word,
                                        const SymbolRows& symbols, Fallback fallback) {
    return make_sentencepiece_lookup(pieces.without(hidden), by_word, read_symbols(symbols),
                                     fallback);
  });
}

}  // namespace tokkit
