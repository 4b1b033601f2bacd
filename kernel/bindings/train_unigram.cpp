// The Unigram learner, as tokkit/training/unigram/task.py describes it.
#include <nanobind/nanobind.h>

#include <algorithm>
#include <string>
#include <unordered_map>

#include "bindings/python.hpp"
#include "train/unigram_learner.hpp"

namespace tokkit {
namespace {

using unigram::Learner;

std::u32string code_points(nb::handle text) {
  const Py_ssize_t length = PyUnicode_GetLength(text.ptr());
  if (length < 0) throw nb::python_error();
  std::u32string points(length, 0);
  for (Py_ssize_t at = 0; at < length; ++at) points[at] = PyUnicode_ReadChar(text.ptr(), at);
  return points;
}

unigram::SeedRules seed_rules(nb::handle task) {
  unigram::SeedRules rules{nb::cast<std::uint32_t>(task.attr("max_length")),
                           nb::cast<train::Count>(task.attr("min_frequency")),
                           nb::cast<std::size_t>(task.attr("least_seeds")),
                           nb::cast<std::size_t>(task.attr("most_seeds")),
                           {}};
  const auto given = nb::cast<nb::dict>(task.attr("given"));
  for (const auto [piece, cost] : given) {
    rules.known.push_back({code_points(piece), nb::cast<std::uint16_t>(cost)});
  }
  for (const nb::handle piece : task.attr("reserved")) {
    if (!given.contains(piece)) rules.known.push_back({code_points(piece), unigram::kReserved});
  }
  std::ranges::sort(rules.known, {}, &unigram::KnownPiece::text);
  return rules;
}

void construct(Learner* self, const train::WordTable& words, nb::handle task, std::size_t threads) {
  if (words.byte_level() || threads == 0) throw nb::value_error("expected text, and a thread");
  std::unordered_map<char32_t, int> groups;
  for (const auto [character, group] : nb::cast<nb::dict>(task.attr("groups"))) {
    groups[code_points(character).at(0)] = nb::cast<int>(group);
  }
  const unigram::SeedRules rules = seed_rules(task);
  const unigram::Goal goal{task.attr("loss").equal(nb::str("tokens")),
                           nb::cast<bool>(task.attr("keep_given"))};
  const GilReleased unlocked;
  new (self)
      Learner(unigram::cut_words(words, groups, SignalPoll()), rules, goal, threads, SignalPoll());
}

nb::tuple prune(Learner& learner, std::size_t size) {
  const unigram::Fit fit = [&] {
    const GilReleased unlocked;
    return learner.prune(size);
  }();
  return nb::make_tuple(fit.loss, fit.tokens);
}

nb::dict costs(const Learner& learner) {
  nb::dict costs;
  for (const auto& [piece, cost] : learner.pieces()) {
    costs[own(PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, piece.data(), piece.size()))] = cost;
  }
  return costs;
}

}  // namespace

void bind_unigram(nb::module_& module) {
  using Unlocked = nb::call_guard<GilReleased>;
  nb::class_<Learner>(module, "UnigramLearner")
      .def("__init__", construct)
      .def("size", &Learner::size)
      .def("estimate", &Learner::estimate, Unlocked())
      .def("prune", prune)
      .def("restore", &Learner::restore, Unlocked())
      .def("costs", costs);
}

}  // namespace tokkit
