#include "normalize/normalizer.hpp"

#include <unordered_map>

#include "text/byte_alphabet.hpp"

namespace tokkit {
namespace {

class CharMap final : public LocalNormalizer {
 public:
  CharMap(const std::vector<std::pair<std::uint32_t, std::string>>& replaced, CharSet dropped,
          CharSet spaced)
      : replaced_(replaced.begin(), replaced.end()),
        dropped_(std::move(dropped)),
        spaced_(std::move(spaced)) {}

  Text normalize(const Text& text, Buffer& out, Scratch& scratch) const override {
    for (const Byte* at = text.data; at < text.end(); scratch.pace.step(4)) {
      const Span span = text.span_at(at - text.data);
      const char32_t point = next_char(at);
      if (const auto found = replaced_.find(point); found != replaced_.end()) {
        out.append(found->second, span);
      } else if (!contains(dropped_, point)) {
        const bool spaced = contains(spaced_, point);
        if (spaced) out.append(U' ', span);
        out.append(point, span);
        if (spaced) out.append(U' ', span);
      }
    }
    return out.text();
  }

 private:
  std::unordered_map<std::uint32_t, std::string> replaced_;
  CharSet dropped_, spaced_;
};

class SpellBytes final : public LocalNormalizer {
 public:
  Text normalize(const Text& text, Buffer& out, Scratch& scratch) const override {
    spell_bytes(text, out, scratch.pace);
    return out.text();
  }
};

class Strip final : public Normalizer {
 public:
  Strip(bool left, bool right) : left_(left), right_(right) {}

  Text normalize(const Text& text, Buffer&, Scratch&) const override {
    const Byte *begin = text.data, *end = text.end();
    while (left_ && begin < end && is_whitespace(char_at(begin))) begin += char_size(*begin);
    while (right_ && begin < end && is_whitespace(char_at(previous_char(end)))) {
      end = previous_char(end);
    }
    return text.slice(begin - text.data, end - text.data);
  }

 private:
  bool left_, right_;
};

class Prepend final : public Normalizer {
 public:
  explicit Prepend(std::string prefix) : prefix_(std::move(prefix)) {}

  Text normalize(const Text& text, Buffer& out, Scratch&) const override {
    if (!text.size) return text;
    out.append(prefix_, text.span_at(0));
    out.append(text);
    return out.text();
  }

 private:
  std::string prefix_;
};

class Replace final : public Normalizer {
 public:
  Replace(FinderPtr finder, std::string replacement)
      : finder_(std::move(finder)), replacement_(std::move(replacement)) {}

  Text normalize(const Text& text, Buffer& out, Scratch& scratch) const override {
    if (!text.size) return text;
    // As where `\s+` becomes a space, most matches may change nothing.
    const bool may_stay = !text.spans && replacement_.size() == 1;
    const Byte same = bytes_of(replacement_)[0];
    bool is_changed = false;
    std::size_t done = 0;
    const auto take = [&](Matches matches) {
      for (const Range match : matches) {
        if (may_stay && match.end - match.begin == 1 && text.data[match.begin] == same) continue;
        out.append(text.slice(done, match.begin));
        out.append(replacement_, text.span_before(match.end));
        done = match.end, is_changed = true;
        scratch.pace.step(4);
      }
    };
    finder_->find_all(text, std::ref(take), scratch);
    if (!is_changed) return text;
    out.append(text.slice(done, text.size));
    return out.text();
  }

 private:
  FinderPtr finder_;
  std::string replacement_;
};

}  // namespace

Text normalize_all(std::span<const NormalizerPtr> normalizers, const Text& text, Buffer& one,
                   Buffer& other, Scratch& scratch) {
  const bool aligned = text.spans != nullptr;
  Buffer *free = &one, *used = &other;
  const auto run = [&](const Normalizer& normalizer, const Text& input) {
    free->start(aligned);
    free->spans.room(aligned);  // so that even an empty result has spans
    return normalizer.normalize(input, *free, scratch);
  };
  // To copy a Text that was just written stalls the CPU, which shows on short texts.
  if (normalizers.size() == 1) return run(*normalizers[0], text);
  Text result = text;
  for (const NormalizerPtr& normalizer : normalizers) {
    result = run(*normalizer, result);
    if (result.data == free->bytes.data()) std::swap(free, used);
  }
  return result;
}

NormalizerPtr make_char_map(const std::vector<std::pair<std::uint32_t, std::string>>& replaced,
                            CharSet dropped, CharSet spaced) {
  return std::make_shared<CharMap>(replaced, std::move(dropped), std::move(spaced));
}

NormalizerPtr make_spell_bytes() { return std::make_shared<SpellBytes>(); }

NormalizerPtr make_strip(bool left, bool right) { return std::make_shared<Strip>(left, right); }

NormalizerPtr make_prepend(std::string prefix) {
  return std::make_shared<Prepend>(std::move(prefix));
}

NormalizerPtr make_replace(FinderPtr finder, std::string replacement) {
  return std::make_shared<Replace>(std::move(finder), std::move(replacement));
}

}  // namespace tokkit
