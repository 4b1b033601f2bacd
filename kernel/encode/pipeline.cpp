#include "encode/pipeline.hpp"

namespace tokkit {
namespace {

// Passes words through the splitters that are left.
class Relay final : public WordSink {
 public:
  Relay(std::span<const SplitterPtr> splitters, WordSink& sink, Scratch& scratch)
      : splitters_(splitters), sink_(sink), scratch_(scratch) {}

  void take_words(Text text, Words words) override {
    if (splitters_.empty()) return sink_.take_words(text, words);
    Relay rest(splitters_.subspan(1), sink_, scratch_);
    splitters_[0]->split(text, words, splitters_.size() > 1 ? rest : sink_, scratch_);
  }

 private:
  std::span<const SplitterPtr> splitters_;
  WordSink& sink_;
  Scratch& scratch_;
};

}  // namespace

Pipeline::Pipeline(Stages stages) : stages_(std::move(stages)) {
  stages_.normalizers = fuse_local(stages_.normalizers);
}

void Pipeline::run(const Input& input, bool aligned, PipelineSink& sink, Scratch& scratch) const {
  const auto buffer = scratch.buffers.borrow();
  const Text text = read_input(input, aligned || stages_.needs_spans, *buffer, scratch.pace);
  stages_.raw_tokens.split(text, [&](Id id, Range range) {
    scratch.pace.step(16);
    if (id != kNoId) return sink.take_added(id, text[range]);
    if (stages_.normalizers.empty()) return run_stretch(text[range], sink, scratch);
    const auto one = scratch.buffers.borrow(), other = scratch.buffers.borrow();
    const Text normal = normalize_all(stages_.normalizers, text[range], *one, *other, scratch);
    // Of up to three copies of the text, only one is read from here on.
    if (range.end == text.size && !buffer->holds(normal)) buffer->release_if_huge();
    if (!one->holds(normal)) one->release_if_huge();
    if (!other->holds(normal)) other->release_if_huge();
    run_stretch(normal, sink, scratch);
  });
}

void Pipeline::run_stretch(const Text& text, PipelineSink& sink, Scratch& scratch) const {
  stages_.normal_tokens.split(text, [&](Id id, Range range) {
    scratch.pace.step(16);
    if (id != kNoId) return sink.take_added(id, text[range]);
    Relay(stages_.splitters, sink, scratch).take_words(text, {&range, 1});
  });
}

}  // namespace tokkit
