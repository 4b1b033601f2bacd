// Metaspace, and with a space for its marker, PrefixSpace.
#include "split/splitter.hpp"
#include "text/byte_search.hpp"

namespace tokkit {
namespace {

class Metaspace final : public Splitter {
 public:
  Metaspace(std::string marker, Prefixed prefixed, bool cuts, bool keeps_runs)
      : marker_(std::move(marker)), prefixed_(prefixed), cuts_(cuts), keeps_runs_(keeps_runs) {
    if (count_chars(marker_) != 1) throw std::invalid_argument("the marker is one character");
    std::memcpy(&packed_, marker_.data(), marker_.size());
  }

  void split(Text text, Words words, WordSink& sink, Scratch& scratch) const override {
    const auto out = scratch.buffers.borrow();
    out->start(text.spans);
    // The writer needs a text that will not move, so there is room for the worst case.
    const std::size_t most = (words.back().end - words[0].begin + words.size()) * marker_.size();
    const Text result{out->bytes.room(most + kPadding), most,
                      text.spans ? out->spans.room(most) : nullptr};
    WordWriter writer(result, sink, scratch.pace);
    for (const Range word : words) {
      text.spans ? rewrite<true>(text[word], *out, writer)
                 : rewrite<false>(text[word], *out, writer);
    }
    writer.flush();
  }

 private:
  bool has_marker_at(const Byte* at) const {
    const std::uint32_t mask = ~std::uint32_t{0} >> (32 - 8 * marker_.size());
    return (load<std::uint32_t>(at) & mask) == packed_;
  }

  bool wants_prefix(Text word) const {
    if (prefixed_ == Prefixed::kNever || *word.data == ' ' || has_marker_at(word.data))
      return false;
    return prefixed_ == Prefixed::kAlways || (word.spans ? !word.spans->start : word.at_start);
  }

  template <bool kAligned>
  void rewrite(Text word, Buffer& buffer, WordWriter& writer) const {
    Byte* const base = buffer.bytes.data();
    Span* const spans = buffer.spans.data();
    std::size_t size = buffer.bytes.size(), begin = size, done = 0, run_end = size;
    const auto put_marker = [&](std::size_t source) {
      std::memcpy(base + size, &packed_, sizeof packed_);
      if constexpr (kAligned) std::fill_n(spans + size, marker_.size(), word.spans[source]);
      run_end = size += marker_.size();
    };
    const auto copy_up_to = [&](std::size_t end) {
      copy_padded(base + size, word.data + done, end - done);
      if constexpr (kAligned) std::copy(word.spans + done, word.spans + end, spans + size);
      size += end - done;
    };
    if (wants_prefix(word)) put_marker(0);
    const Byte last = static_cast<Byte>(marker_.back());
    for_each_of(word, ' ', last, [&](std::size_t at) {
      std::size_t start = at;
      if (word.data[at] != ' ') {
        start = at + 1 - marker_.size();
        if (at + 1 < marker_.size() || !has_marker_at(word.data + start)) return;
      }
      copy_up_to(start);
      if (cuts_ && !(keeps_runs_ && size == run_end)) writer.add(std::exchange(begin, size), size);
      put_marker(at);
      done = at + 1;
    });
    copy_up_to(word.size);
    writer.add(begin, size);
    buffer.bytes.resize(size);
  }

  std::string marker_;
  std::uint32_t packed_ = 0;
  Prefixed prefixed_;
  bool cuts_, keeps_runs_;
};

}  // namespace

SplitterPtr make_metaspace(std::string marker, Prefixed prefixed, bool cuts, bool keeps_runs) {
  return std::make_shared<Metaspace>(std::move(marker), prefixed, cuts, keeps_runs);
}

}  // namespace tokkit
