// The samplers. engine/sampling/ builds them, and handles the words that hold unknown text.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <unordered_map>

#include "bindings/python.hpp"
#include "encode/pipeline.hpp"
#include "sample/dropout.hpp"
#include "sample/paths.hpp"

namespace tokkit {
namespace {

// Calls `sample(word, ids, pace)` for each word of `text`. The GIL stays held.
template <class Sample>
std::vector<Id> sample_words(const Pipeline& pipeline, nb::handle text, Sample sample) {
  struct Sink final : PipelineSink {
    explicit Sink(Sample& sample) : sample(sample) {}
    void take_words(Text text, Words words) override {
      for (const Range word : words) sample(text[word], ids, scratch.pace);
    }
    void take_added(Id id, Text) override { ids.push_back(id); }
    Sample& sample;
    std::vector<Id> ids;
    Scratch scratch;
  } sink(sample);
  sink.scratch.pace = Pace(SignalPoll());
  pipeline.run(input_of(text.ptr()), false, sink, sink.scratch);
  return std::move(sink.ids);
}

struct DropoutSampler {
  DropoutMerger merger;
  std::unordered_map<char32_t, Id> chars;

  // `symbols_of(word)` gives the first ids of a word that has a character outside `chars`.
  std::vector<Id> sample(const Pipeline& pipeline, nb::handle text, double dropout,
                         std::uint64_t seed, nb::callable symbols_of) const {
    Random random(seed);
    DropoutMerger::Space space;
    std::vector<Id> symbols;
    return sample_words(pipeline, text, [&](Text word, std::vector<Id>& ids, Pace& pace) {
      symbols.clear();
      for (const Byte* at = word.data; at < word.end();) {
        const auto found = chars.find(next_char(at));
        if (found == chars.end()) {
          symbols = nb::cast<std::vector<Id>>(call_python(symbols_of, to_str(word.view())));
          break;
        }
        symbols.push_back(found->second);
      }
      merger.merge(symbols, dropout, random, space, pace);
      ids.insert(ids.end(), symbols.begin(), symbols.end());
    });
  }
};

void create_dropout(DropoutSampler* self, nb::dict rules, bool retries, nb::dict chars) {
  std::vector<DropoutMerger::Rule> listed;
  for (const auto [pair, rule] : rules) {
    const auto [left, right] = nb::cast<std::pair<Id, Id>>(pair);
    const auto [rank, merged] = nb::cast<std::pair<std::uint32_t, Id>>(rule);
    listed.push_back({left, right, rank, merged});
  }
  std::unordered_map<char32_t, Id> ids;
  for (const auto [point, id] : chars) ids[nb::cast<std::uint32_t>(point)] = nb::cast<Id>(id);
  new (self) DropoutSampler{DropoutMerger(listed, retries), std::move(ids)};
}

// `resolve(word, path)` gives the ids of a path that has unknown text or the id `unknown`.
std::vector<Id> sample_paths(const PathDrawer& drawer, const Pipeline& pipeline, nb::handle text,
                             double alpha, std::uint64_t seed, Id unknown, nb::callable resolve) {
  Random random(seed);
  PathDrawer::Space space;
  return sample_words(pipeline, text, [&](Text word, std::vector<Id>& ids, Pace& pace) {
    const auto path = drawer.draw(word, alpha, random, space, pace);
    const auto is_known = [&](PathDrawer::Step step) {
      return step.id != kNoId && step.id != unknown;
    };
    if (std::all_of(path.begin(), path.end(), is_known)) {
      for (const PathDrawer::Step step : path) ids.push_back(step.id);
      return;
    }
    nb::list steps;
    std::size_t start = 0;
    for (const auto [id, end] : path) {
      steps.append(nb::make_tuple(id == kNoId ? nb::none() : nb::cast(id), start, end));
      start = end;
    }
    for (const nb::handle id : call_python(resolve, to_str(word.view()), steps))
      ids.push_back(nb::cast<Id>(id));
  });
}

void create_drawer(PathDrawer* self, nb::dict pieces, std::vector<double> scores,
                   double unknown_score) {
  std::vector<CharTrie::Key> keys;
  for (const auto [piece, id] : pieces) {
    keys.push_back({nb::cast<std::string_view>(piece), nb::cast<Id>(id)});
    if (keys.back().id >= scores.size()) throw nb::value_error("a piece has no score");
  }
  new (self) PathDrawer(keys, std::move(scores), unknown_score);
}

}  // namespace

void bind_sampling(nb::module_& module) {
  nb::class_<DropoutSampler>(module, "DropoutSampler")
      .def("__init__", create_dropout)
      .def("sample", &DropoutSampler::sample);
  nb::class_<PathDrawer>(module, "PathSampler")
      .def("__init__", create_drawer)
      .def("sample", sample_paths);
}

}  // namespace tokkit
