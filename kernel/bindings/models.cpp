// The models. engine/native/models.py builds them from a spec.
#include "model/models.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings/merges.hpp"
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

using Ids = std::vector<Id>;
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
  module.def("pieces",
             [](nb::tuple vocab) { return std::make_shared<Pieces>(read_pieces(vocab)); });
  nb::class_<Merges>(module, "Merges");
  module.def("resolve_merges", resolve_merges);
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
      [](const Pieces& pieces, const Ids& hidden, const Merges& merges, Fallback fallback,
         bool fuse_unknown, bool ignore_merges, std::string prefix, std::string suffix,
         Id end_of_word, bool spelled, bool phrases) {
        return make_merge_bpe(pieces.without(hidden), merges.visible(pieces.size(), hidden),
                              fallback, {fuse_unknown, ignore_merges, prefix, suffix, end_of_word},
                              spelled, phrases);
      },
      "pieces"_a, "hidden"_a, "merges"_a, "fallback"_a, "fuse_unknown"_a, "ignore_merges"_a,
      "prefix"_a, "suffix"_a, "end_of_word"_a, "spelled"_a, "phrases"_a);
  module.def("rank_bpe", [](const Pieces& pieces, const Ids& hidden, bool spelled, bool phrases) {
    return make_rank_bpe(pieces.without(hidden), spelled, phrases);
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
