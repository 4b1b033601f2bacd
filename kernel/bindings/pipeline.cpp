// The stages before the model. engine/native/ builds them from a spec.
#include "encode/pipeline.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings/python_stages.hpp"
#include "normalize/charsmap.hpp"
#include "split/automaton.hpp"

namespace tokkit {
namespace {

using AddedRows = std::vector<std::tuple<std::string, Id, bool, bool, bool, bool>>;

AddedTokens make_added_tokens(const AddedRows& rows, const WordChars& word_chars) {
  std::vector<AddedToken> tokens;
  for (const auto& [spelling, id, single_word, lstrip, rstrip, rescans] : rows) {
    if (!spelling.empty()) tokens.push_back({spelling, id, single_word, lstrip, rstrip, rescans});
  }
  return {std::move(tokens), word_chars};
}

class WordLister final : public PipelineSink {
 public:
  void take_words(Text text, Words words) override {
    for (const Range word : words) result.append(to_str(text[word].view()));
  }
  void take_added(Id id, Text) override { result.append(id); }
  nb::list result;
};

void bind_normalizers(nb::module_& module) {
  nb::class_<Normalizer>(module, "Normalizer");
  module.def("char_map", make_char_map);
  module.def("spell_bytes", make_spell_bytes);
  module.def("strip", make_strip);
  module.def("prepend", make_prepend);
  module.def("replace", make_replace);
  module.def("python_normalizer", make_python_normalizer);
  module.def("precompiled", [](nb::bytes charsmap, const std::vector<CharSet>& graphemes) {
    return make_precompiled(view_of(charsmap), graphemes);
  });
  module.def("sentencepiece", [](nb::bytes charsmap, const std::vector<std::string>& user_defined,
                                 bool add_dummy, bool remove_extra, bool escape, bool as_suffix) {
    return make_sentencepiece_normalizer(view_of(charsmap), user_defined,
                                         {add_dummy, remove_extra, escape, as_suffix});
  });
  module.def("unicode_form", [](decltype(FormTables::combining_classes) combining_classes,
                                decltype(FormTables::decompositions) decompositions,
                                decltype(FormTables::compositions) compositions) {
    return make_unicode_form(
        {std::move(combining_classes), std::move(decompositions), std::move(compositions)});
  });
}

void bind_splitters(nb::module_& module) {
  nb::class_<Splitter>(module, "Splitter");
  module.def("scanner", [](const std::string& family, const std::vector<CharSet>& sets,
                           bool single_digits, bool contractions, bool slashes, bool last_spaces) {
    return make_scanner(family, sets, {single_digits, contractions, slashes, last_spaces});
  });
  module.def("automaton_splitter", make_automaton_splitter);
  module.def("class_splitter", make_class_splitter);
  module.def("split", make_split);
  module.def("fixed_length", make_fixed_length);
  module.def("byte_level", make_byte_level);
  module.def("python_splitter", make_python_splitter);
  module.def("metaspace", [](std::string marker, const std::string& prepend, bool cuts, bool runs) {
    const Prefixed prefixed = prepend == "always"  ? Prefixed::kAlways
                              : prepend == "first" ? Prefixed::kFirst
                                                   : Prefixed::kNever;
    return make_metaspace(std::move(marker), prefixed, cuts, runs);
  });
}

}  // namespace

void bind_pipeline(nb::module_& module) {
  nb::class_<Finder>(module, "Finder");
  module.def("literal_finder", make_literal_finder);
  module.def("python_finder", make_python_finder);
  nb::class_<AutomatonTables>(module, "AutomatonTables")
      .def(nb::init<std::vector<std::uint32_t>, std::vector<Byte>, StateTable, StateTable,
                    StateRange, StateRange, std::pair<Byte, Byte>>());
  module.def("automaton_finder", make_automaton_finder);
  bind_normalizers(module);
  bind_splitters(module);

  nb::class_<Pipeline>(module, "Pipeline")
      .def("__init__",
           [](Pipeline* self, std::vector<NormalizerPtr> normalizers,
              std::vector<SplitterPtr> splitters, const AddedRows& raw, const AddedRows& normal,
              const WordChars& word_chars, bool needs_spans, bool calls_python) {
             new (self) Pipeline({make_added_tokens(raw, word_chars), std::move(normalizers),
                                  make_added_tokens(normal, word_chars), std::move(splitters),
                                  needs_spans, calls_python});
           })
      .def_prop_ro("calls_python", &Pipeline::calls_python)
      .def("words", [](const Pipeline& self, nb::handle text) {
        WordLister lister;
        Scratch scratch;
        scratch.pace = Pace(SignalPoll());
        self.run(input_of(text.ptr()), false, lister, scratch);
        return lister.result;
      });
}

}  // namespace tokkit
