#include "split/splitter.hpp"

#include "text/byte_alphabet.hpp"
#include "text/byte_masks.hpp"

namespace tokkit {
namespace {

class Split final : public Splitter {
 public:
  Split(FinderPtr finder, unsigned joins, bool drops_delimiters, bool invert)
      : finder_(std::move(finder)), joins_(joins), drops_(drops_delimiters), invert_(invert) {}

  void split(Text text, Words words, WordSink& sink, Scratch& scratch) const override {
    WordWriter writer(text, sink, scratch.pace);
    for (const Range word : words) cut(text, word, writer, scratch);
    writer.flush();
  }

 private:
  void cut(Text text, Range word, WordWriter& writer, Scratch& scratch) const {
    Range open{word.begin, word.begin};
    bool previous = false;
    const auto add_part = [&](std::size_t end, bool is_delimiter) {
      if (!(joins_ >> (2 * previous + is_delimiter) & 1)) {
        writer.add(open.begin, open.end);
        open.begin = is_delimiter && drops_ ? end : open.end;
      }
      open.end = end;
      previous = is_delimiter;
    };
    const auto take = [&](Matches matches) {
      for (const Range match : matches) {
        if (open.end < word.begin + match.begin) add_part(word.begin + match.begin, invert_);
        add_part(word.begin + match.end, !invert_);
      }
    };
    finder_->find_all(text[word], std::ref(take), scratch);
    if (open.end < word.end) add_part(word.end, invert_);
    writer.add(open.begin, open.end);
  }

  FinderPtr finder_;
  unsigned joins_;
  bool drops_, invert_;
};

class FixedLength final : public Splitter {
 public:
  explicit FixedLength(std::size_t length) : length_(std::max<std::size_t>(length, 1)) {}

  void split(Text text, Words words, WordSink& sink, Scratch& scratch) const override {
    WordWriter writer(text, sink, scratch.pace);
    for (const Range word : words) {
      for (std::size_t at = word.begin; at < word.end;) {
        const std::size_t begin = at;
        for (std::size_t left = length_; left && at < word.end; --left) {
          at += char_size(text.data[at]);
        }
        writer.add(begin, at);
      }
    }
    writer.flush();
  }

 private:
  std::size_t length_;
};

class ByteLevel final : public Splitter {
 public:
  void split(Text text, Words words, WordSink& sink, Scratch& scratch) const override {
    if (words.empty()) return;
    const auto out = scratch.buffers.borrow();
    out->start(text.spans);
    // All at once, gaps and all, since a loop for each word would be mispredicted at its end.
    const std::size_t first = words.front().begin;
    spell_bytes(text.slice(first, words.back().end), *out, scratch.pace);
    Range spelled[kBlockWords];
    with_masks([&]<class Masks>(Masks) {
      // Printable ASCII takes one byte, and the rest take two.
      const auto wide_from = [&](std::size_t at) {
        return ~Masks::between(text.data + at, '!', '~');
      };
      std::size_t base = first, extra = 0;
      Mask wide = wide_from(base);
      const auto moved = [&](std::size_t at) {
        for (; at - base >= 64; wide = wide_from(base += 64)) extra += std::popcount(wide);
        return at - first + extra + std::popcount(wide & low_bits(at - base));
      };
      Range* next = spelled;
      for (const Range word : words) *next++ = {moved(word.begin), moved(word.end)};
    });
    sink.take_words(out->text(), {spelled, words.size()});
  }
};

}  // namespace

SplitterPtr make_split(FinderPtr finder, unsigned joins, bool drops_delimiters, bool invert) {
  return std::make_shared<Split>(std::move(finder), joins, drops_delimiters, invert);
}

SplitterPtr make_fixed_length(std::size_t length) { return std::make_shared<FixedLength>(length); }

SplitterPtr make_byte_level() { return std::make_shared<ByteLevel>(); }

}  // namespace tokkit
