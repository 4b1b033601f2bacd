// Text to words: added tokens, normalizers and splitters. Python twin: engine/encoding.py.
#pragma once
#include <vector>

#include "encode/added_tokens.hpp"
#include "normalize/normalizer.hpp"
#include "split/splitter.hpp"
#include "text/input.hpp"

namespace tokkit {

class PipelineSink : public WordSink {
 public:
  // An added token, and the text that it matched.
  virtual void take_added(Id, Text) {}

 protected:
  ~PipelineSink() = default;
};

// Immutable, so threads may share one, each with its own Scratch.
class Pipeline {
 public:
  struct Stages {
    AddedTokens raw_tokens;
    std::vector<NormalizerPtr> normalizers;
    AddedTokens normal_tokens;
    std::vector<SplitterPtr> splitters;
    // A stage looks at spans, so they are kept even when only ids are wanted.
    bool needs_spans;
    // A stage takes the GIL, so more threads would only wait for it.
    bool calls_python;
  };

  explicit Pipeline(Stages stages);

  // Hands the words and added tokens of `input` to `sink`, with spans if `aligned`.
  void run(const Input& input, bool aligned, PipelineSink& sink, Scratch& scratch) const;

  bool calls_python() const { return stages_.calls_python; }

 private:
  void run_stretch(const Text& text, PipelineSink& sink, Scratch& scratch) const;

  Stages stages_;
};

}  // namespace tokkit
