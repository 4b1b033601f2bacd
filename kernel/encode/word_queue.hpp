// Gathers the words of several short texts, since a model is far quicker on a full block.
#pragma once
#include "encode/pipeline.hpp"
#include "model/model.hpp"

namespace tokkit {

class WordQueue final : public PipelineSink {
 public:
  // `starts` gets an item for each call of `mark`.
  WordQueue(const Model& model, bool spelled, Array<Id>& ids, std::int64_t* starts, Worker& worker)
      : model_(model),
        spelled_(spelled),
        ids_(ids),
        worker_(worker),
        unsettled_(starts),
        next_start_(starts) {
    worker.backlog.clear();
  }

  // The next start will be the number of ids before the next word.
  void mark() {
    if (mark_count_ == kBlockWords) encode_waiting();
    marks_[mark_count_++] = count_;
  }

  void take_added(Id id, Text) override {
    if (count_ && count_ < kBlockWords && size_ + GivenId::kSize <= kBytes &&
        model_.takes_given_ids()) {
      GivenId::write(id, bytes_ + size_);
      words_[count_++] = {size_, size_ + GivenId::kSize};
      size_ += GivenId::kSize;
    } else {
      encode_waiting();
      ids_.push(id);
    }
  }

  void take_words(Text text, Words words) override {
    if (!model_.precut()) return add(text, words);
    for_each_block(*model_.precut(), text, words, worker_.scratch,
                   [&](Text text, Words parts) { add(text, parts); });
  }

  // Makes the ids and the starts so far final.
  void flush() { encode_waiting(), settle(); }

 private:
  static constexpr std::size_t kBytes = 8192;

  void encode_waiting() { encode({bytes_, size_}, {words_, count_}); }

  void settle() {
    model_.settle(spelled_, ids_, {unsettled_, next_start_}, worker_);
    unsettled_ = next_start_;
  }

  void add(Text text, Words words) {
    const std::size_t begin = words.front().begin, size = words.back().end - begin;
    const bool is_large = words.size() >= kBlockWords / 2 || size > kBytes;
    if (count_ && (is_large || count_ + words.size() > kBlockWords || size_ + size > kBytes))
      encode_waiting();
    if (size > Model::kLongWord) return encode_one_by_one(text, words);
    if (is_large) return encode(text, words);
    std::memcpy(bytes_ + size_, text.data + begin, size);
    const std::size_t shift = size_ - begin;
    Range* out = words_ + count_;
    for (const Range word : words) *out++ = {word.begin + shift, word.end + shift};
    size_ += size, count_ += words.size();
  }

  void encode_one_by_one(Text text, Words words) {
    for (const Range& word : words) {
      // Filling a hole moves all the ids after it.
      if (text[word].size > Model::kLongWord) settle();
      encode(text, {&word, 1});
    }
  }

  void encode(Text text, Words words) {
    std::size_t starts[kBlockWords + 1];
    if (!words.empty()) model_.encode(text, words, spelled_, ids_, starts, worker_);
    starts[words.size()] = ids_.size();
    for (const std::size_t word : std::span(marks_, mark_count_)) {
      *next_start_++ = static_cast<std::int64_t>(starts[word]);
    }
    size_ = count_ = mark_count_ = 0;
    if (worker_.backlog.is_due(ids_)) settle();
  }

  const Model& model_;
  bool spelled_;
  Array<Id>& ids_;
  Worker& worker_;
  std::int64_t *unsettled_, *next_start_;
  std::size_t size_ = 0, count_ = 0, mark_count_ = 0;
  Range words_[kBlockWords];
  std::size_t marks_[kBlockWords];
  Byte bytes_[kBytes + kPadding];
};

}  // namespace tokkit
