// A charsmap as tokenizers applies it. Python twin: Precompiled.
#include "normalize/charsmap.hpp"
#include "text/graphemes.hpp"

namespace tokkit {
namespace {

constexpr std::ptrdiff_t kWholeClusterBytes = 5;

// Gives each new character the span that tokenizers does, which is not always its source's.
class SpanWriter {
 public:
  SpanWriter(Text text, Buffer& out) : text_(text), out_(out) {}

  void replace(std::string_view old_text, std::string_view new_text) {
    std::ptrdiff_t left = static_cast<std::ptrdiff_t>(count_chars(old_text));
    for (const Byte *at = bytes_of(new_text), *end = at + new_text.size(); at < end; --left) {
      flush();
      held_ = next_char(at), uses_ = left > 0, is_holding_ = true;
    }
    // What is dropped counts against the last character written, if there is one.
    if (left > 0 && is_holding_) uses_ += left;
  }

  void flush() {
    if (!std::exchange(is_holding_, false)) return;
    out_.append(held_, uses_ ? text_.span_at(at_) : text_.span_before(at_));
    for (; uses_; --uses_) at_ += char_size(text_.data[at_]);
  }

 private:
  Text text_;
  Buffer& out_;
  std::size_t at_ = 0, uses_ = 0;
  char32_t held_ = 0;
  bool is_holding_ = false;
};

class Precompiled final : public Normalizer {
 public:
  Precompiled(std::string_view charsmap, const std::vector<CharSet>& graphemes)
      : charsmap_(charsmap), graphemes_(graphemes) {}

  Text normalize(const Text& text, Buffer& out, Scratch& scratch) const override {
    SpanWriter writer(text, out);
    const Byte* done = text.data;
    const auto write = [&](const Byte* end, const std::string_view* replacement) {
      const Text old = text.slice(done - text.data, end - text.data);
      const std::string_view written = replacement ? *replacement : old.view();
      text.spans ? writer.replace(old.view(), written) : out.append(written, {});
      done = end;
    };

    // Clusters matter only where a key matches, so only there are they worked out.
    const Byte *cluster = text.data, *cluster_end = text.data;
    for (const Byte* at = text.data; (at = next_key(at, text.end(), scratch.pace)) < text.end();) {
      if (at >= cluster_end) {
        cluster = graphemes_.cluster_start(cluster_end, at, text.end());
        cluster_end = graphemes_.cluster_end(cluster, text.end());
      }
      const bool is_whole = at == cluster && cluster_end - cluster <= kWholeClusterBytes;
      const Byte* const end = is_whole ? cluster_end : at + char_size(*at);
      if (const Charsmap::Rule rule = charsmap_.shortest(at, end); rule.end) {
        write(at, nullptr);
        write(end, &rule.replacement);
        at = end;
      } else {
        at += char_size(*at);
      }
    }
    if (done == text.data) return text;
    write(text.end(), nullptr);
    writer.flush();
    return out.text();
  }

 private:
  const Byte* next_key(const Byte* at, const Byte* end, Pace& pace) const {
    for (; at < end; at += char_size(*at)) {
      while (at + 1 < end && charsmap_.is_inert(*at) && at[1] < 0x80) ++at;
      pace.step(4);
      if (charsmap_.shortest(at, end).end) break;
    }
    return at;
  }

  Charsmap charsmap_;
  Graphemes graphemes_;
};

}  // namespace

NormalizerPtr make_precompiled(std::string_view charsmap, const std::vector<CharSet>& graphemes) {
  return std::make_shared<Precompiled>(charsmap, graphemes);
}

}  // namespace tokkit
