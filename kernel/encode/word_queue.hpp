// Gathers the words of several short texts, since a model is far quicker on a full block.
#pragma once
#include "encode/pipeline.hpp"
#include "model/model.hpp"

namespace tokkit {

class WordQueue final : public PipelineSink {
 public:
  WordQueue(const Model& model, bool spelled, Array<Id>& ids, Worker& worker)
      : model_(model), spelled_(spelled), ids_(ids), worker_(worker) {}

  // `start` will be set to the number of ids before the next word.
  void mark(std::int64_t& start) {
    if (mark_count_ == kBlockWords) flush();
    marks_[mark_count_++] = {&start, count_};
  }

  void take_added(Id id, Text) override {
    flush();
    ids_.push(id);
  }

  void take_words(Text text, Words words) override {
    if (!model_.precut()) return add(text, words);
    for_each_block(*model_.precut(), text, words, worker_.scratch,
                   [&](Text text, Words parts) { add(text, parts); });
  }

  void flush() { encode({bytes_, size_}, {words_, count_}); }

 private:
  static constexpr std::size_t kBytes = 8192;
  struct Mark {
    std::int64_t* start;
    std::size_t word;
  };

  void add(Text text, Words words) {
    const std::size_t begin = words.front().begin, size = words.back().end - begin;
    const bool is_large = words.size() >= kBlockWords / 2 || size > kBytes;
    if (count_ && (is_large || count_ + words.size() > kBlockWords || size_ + size > kBytes))
      flush();
    if (is_large) return encode(text, words);
    std::memcpy(bytes_ + size_, text.data + begin, size);
    const std::size_t shift = size_ - begin;
    Range* out = words_ + count_;
    for (const Range word : words) *out++ = {word.begin + shift, word.end + shift};
    size_ += size, count_ += words.size();
  }

  void encode(Text text, Words words) {
    std::size_t starts[kBlockWords + 1];
    if (!words.empty()) model_.encode(text, words, spelled_, ids_, starts, worker_);
    starts[words.size()] = ids_.size();
    for (const Mark mark : std::span(marks_, mark_count_)) {
      *mark.start = static_cast<std::int64_t>(starts[mark.word]);
    }
    size_ = count_ = mark_count_ = 0;
  }

  const Model& model_;
  bool spelled_;
  Array<Id>& ids_;
  Worker& worker_;
  std::size_t size_ = 0, count_ = 0, mark_count_ = 0;
  Range words_[kBlockWords];
  Mark marks_[kBlockWords];
  Byte bytes_[kBytes + kPadding];
};

}  // namespace tokkit
