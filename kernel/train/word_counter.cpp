#include "train/word_counter.hpp"

#include <algorithm>
#include <atomic>

#include "support/parallel.hpp"

namespace tokkit::train {
namespace {

constexpr std::size_t kCharactersAThread = 1 << 19;
// Adding the threads' results is serial, so more than this gain nothing.
constexpr std::size_t kMostThreads = 16;

class TallySink final : public PipelineSink {
 public:
  explicit TallySink(WordTally& tally) : tally_(tally) {}

  void take_words(Text text, Words words) override { tally_.add(text, words, repeats); }
  void take_added(Id, Text) override { added_tokens += repeats; }

  Count repeats = 1, added_tokens = 0;

 private:
  WordTally& tally_;
};

template <class Unit>
std::size_t utf8_size(const Input& text) {
  std::size_t size = 0;
  for (const char32_t point : std::span(static_cast<const Unit*>(text.data), text.length)) {
    size += encoded_size(point);
  }
  return size;
}

std::size_t utf8_size(const Input& text) {
  if (text.width == Input::Width::kUtf8) return text.length;
  if (text.width == Input::Width::kOne) return utf8_size<std::uint8_t>(text);
  if (text.width == Input::Width::kTwo) return utf8_size<std::uint16_t>(text);
  return utf8_size<std::uint32_t>(text);
}

// Run i is from result[i] up to result[i + 1]. There are at most `runs`, of about equal length.
std::vector<std::size_t> equal_runs(std::span<const Input> texts, std::size_t runs) {
  std::size_t total = 0, done = 0;
  for (const Input& text : texts) total += text.length + 1;
  std::vector<std::size_t> bounds{0};
  for (std::size_t row = 0; row < texts.size(); ++row) {
    done += texts[row].length + 1;
    if (done * runs >= total * bounds.size()) bounds.push_back(row + 1);
  }
  return bounds;
}

}  // namespace

WordCounter::WordCounter(const Pipeline& pipeline, bool byte_level, std::size_t threads)
    : pipeline_(pipeline) {
  threads = pipeline.calls_python() ? 1 : std::clamp<std::size_t>(threads, 1, kMostThreads);
  while (tallies_.size() < threads) tallies_.emplace_back(byte_level);
}

std::size_t WordCounter::batch_characters() const { return tallies_.size() * kCharactersAThread; }

Count WordCounter::add(std::span<const Input> texts, std::span<const Count> repeats,
                       const Poll& poll) {
  const std::vector<std::size_t> bounds = equal_runs(texts, tallies_.size());
  const std::size_t runs = bounds.size() - 1;
  std::atomic<Count> total_bytes = 0;
  run_tasks(runs, tallies_.size(), poll, [&](std::size_t run, std::size_t, const Poll& check) {
    Scratch scratch;
    scratch.pace = Pace(check);
    TallySink sink(tallies_[run]);
    Count bytes = 0;
    for (std::size_t row = bounds[run]; row < bounds[run + 1]; ++row) {
      if (!repeats.empty()) sink.repeats = repeats[row];
      if (sink.repeats == 0) continue;
      pipeline_.run(texts[row], false, sink, scratch);
      bytes += utf8_size(texts[row]) * sink.repeats;
    }
    total_bytes += bytes;
    added_tokens_ += sink.added_tokens;
  });
  for (std::size_t run = 1; run < runs; ++run) tallies_[0].absorb(tallies_[run]);
  return total_bytes;
}

WordTable WordCounter::take() {
  WordTable table = std::move(tallies_[0]).take();
  tallies_.clear();
  tallies_.emplace_back(table.byte_level());
  return table;
}

}  // namespace tokkit::train
