// The learner of parity_bpe. tokkit/training/merges/parity.py calls it.
#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bindings/python.hpp"
#include "train/parity_learner.hpp"

namespace tokkit {
namespace {

using namespace train;
using Tables = std::vector<const WordTable*>;

// `task` is a MergeTask, `parity` a ParityTask, and `symbol_of` gives each byte's starting symbol.
void start_learner(ParityLearner* self, const Tables& groups, const Tables& parallel,
                   nb::handle task, nb::handle parity, const std::array<SymbolId, 256>& symbol_of,
                   std::uint32_t max_length, Count min_frequency) {
  Alphabet alphabet;
  for (std::string& text : nb::cast<std::vector<std::string>>(task.attr("alphabet"))) {
    alphabet.symbols.push_back({std::move(text)});
  }
  for (char32_t byte = 0; byte < symbol_of.size(); ++byte) {
    const SymbolId symbol = symbol_of[byte];
    if (symbol >= alphabet.symbols.size()) throw nb::value_error("unknown symbol");
    alphabet.spellings.push_back({byte, {symbol, symbol, symbol, symbol}});
  }
  alphabet.max_length = max_length;

  ParityRules rules;
  for (const nb::handle piece : task.attr("reserved")) {
    rules.reserved.insert(nb::cast<std::string>(piece));
  }
  rules.min_frequency = min_frequency;
  rules.ties_by_text = nb::cast<std::string>(task.attr("tie_break")) == "subword_nmt";
  rules.ratios = nb::cast<std::vector<double>>(parity.attr("ratios"));
  rules.global_merges = nb::cast<std::size_t>(parity.attr("global_merges"));
  rules.window_size = nb::cast<std::size_t>(parity.attr("window_size"));
  rules.alpha = nb::cast<double>(parity.attr("alpha"));

  auto holds_bytes = [](const WordTable* words) { return words && words->byte_level(); };
  if (!std::ranges::all_of(groups, holds_bytes) || !std::ranges::all_of(parallel, holds_bytes)) {
    throw nb::type_error("expected byte-level words");
  }
  if ((parallel.empty() ? rules.ratios.size() : parallel.size()) != groups.size()) {
    throw nb::type_error("each group needs a ratio, or parallel text");
  }
  const GilReleased unlocked;
  new (self) ParityLearner(groups, parallel, alphabet, std::move(rules), SignalPoll());
}

}  // namespace

void bind_parity(nb::module_& module) {
  nb::class_<ParityLearner>(module, "ParityLearner")
      .def("__init__", start_learner)
      .def("learn", &ParityLearner::learn, nb::call_guard<GilReleased>())
      .def("uses", &ParityLearner::uses);
}

}  // namespace tokkit
