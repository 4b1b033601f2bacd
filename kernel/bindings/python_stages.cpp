#include "bindings/python_stages.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

namespace tokkit {
namespace {

nb::object call_aligned(const nb::callable& function, Text text) {
  nb::list spans;
  for (std::size_t at = 0; at < text.size; at += char_size(text.data[at])) {
    const Span span = text.span_at(at);
    spans.append(nb::make_tuple(span.start, span.end));
  }
  return call_python(function, to_str(text.view()), spans);
}

void append_aligned(nb::handle aligned, Buffer& out) {
  const nb::object text = aligned[0], spans = aligned[1];
  const auto view = nb::cast<std::string_view>(text);
  std::size_t index = 0;
  for (const Byte *at = bytes_of(view), *end = at + view.size(); at < end;) {
    const auto span = nb::cast<std::pair<std::uint32_t, std::uint32_t>>(spans[index++]);
    out.append(next_char(at), {span.first, span.second});
  }
}

class PythonNormalizer final : public Normalizer {
 public:
  explicit PythonNormalizer(nb::callable normalize) : normalize_(std::move(normalize)) {}

  Text normalize(const Text& text, Buffer& out, Scratch&) const override {
    const GilHeld gil;
    append_aligned(call_aligned(normalize_, text), out);
    return out.text();
  }

 private:
  nb::callable normalize_;
};

class PythonSplitter final : public Splitter {
 public:
  explicit PythonSplitter(nb::callable split) : split_(std::move(split)) {}

  void split(Text text, Words words, WordSink& sink, Scratch& scratch) const override {
    const auto out = scratch.buffers.borrow();
    out->start(text.spans);
    std::vector<Range> parts;
    {
      const GilHeld gil;
      for (const Range word : words) {
        for (const nb::handle part : call_aligned(split_, text[word])) {
          const std::size_t begin = out->bytes.size();
          append_aligned(part, *out);
          parts.push_back({begin, out->bytes.size()});
        }
      }
    }
    WordWriter writer(out->text(), sink, scratch.pace);
    for (const Range part : parts) writer.add(part.begin, part.end);
    writer.flush();
  }

 private:
  nb::callable split_;
};

class PythonFinder final : public Finder {
 public:
  explicit PythonFinder(nb::callable find_all) : find_all_(std::move(find_all)) {}

  void find_all(Text text, const TakeMatches& take, Scratch&) const override {
    take(matches_in(text));
  }

 private:
  std::vector<Range> matches_in(Text text) const {
    const std::vector<std::size_t> starts = char_starts(text);
    const GilHeld gil;
    std::vector<Range> matches;
    std::size_t done = 0;
    for (const nb::handle match : call_python(find_all_, to_str(text.view()))) {
      const auto [start, end] = nb::cast<std::pair<std::size_t, std::size_t>>(match);
      if (start < done || end < start) throw std::runtime_error("Matches are out of order.");
      matches.push_back({starts.at(start), starts.at(done = end)});
    }
    return matches;
  }

  nb::callable find_all_;
};

}  // namespace

std::vector<std::size_t> char_starts(Text text) {
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < text.size; at += char_size(text.data[at])) starts.push_back(at);
  starts.push_back(text.size);
  return starts;
}

NormalizerPtr make_python_normalizer(nb::callable normalize) {
  return std::make_shared<PythonNormalizer>(std::move(normalize));
}

SplitterPtr make_python_splitter(nb::callable split) {
  return std::make_shared<PythonSplitter>(std::move(split));
}

FinderPtr make_python_finder(nb::callable find_all) {
  return std::make_shared<PythonFinder>(std::move(find_all));
}

}  // namespace tokkit
