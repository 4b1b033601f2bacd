#include "split/matchers.hpp"
#include "split/splitter.hpp"
#include "split/windows.hpp"

namespace tokkit {
namespace {

template <Family kFamily>
class Scanner final : public Splitter {
 public:
  Scanner(const std::vector<CharSet>& sets, ScanOptions options)
      : classes_(sets), options_(options) {}

  void split(Text text, Words words, WordSink& sink, Scratch& scratch) const override {
    WordWriter writer(text, sink, scratch.pace);
    for (const Range word : words) {
      const Matcher<kFamily> matcher(classes_.data(), options_, text.data + word.end);
#ifdef TOKKIT_VECTORS
      if (use_vectors()) {
        scan_windows(text, word, matcher, writer);
        continue;
      }
#endif
      scan(text, word.begin, word.end, matcher, writer);
    }
    writer.flush();
  }

 private:
  // Takes the matches that start from `at` up to `stop`, and returns their end.
  static std::size_t scan(Text text, std::size_t at, std::size_t stop,
                          const Matcher<kFamily>& matcher, WordWriter& writer) {
    while (at < stop) {
      const std::size_t end = matcher.match(text.data + at) - text.data;
      writer.add(std::exchange(at, end), end);
    }
    return at;
  }

#ifdef TOKKIT_VECTORS
  TOKKIT_VECTORS void scan_windows(Text text, Range word, const Matcher<kFamily>& matcher,
                                   WordWriter& writer) const {
    // Late in a chain, as in CLIP's, most words are already cut.
    if (const std::size_t size = word.end - word.begin; size < 64) {
      const Mask others = ~Vectors::between(text.data + word.begin, 'a', 'z') & low_bits(size);
      if (!others) return writer.add(word.begin, word.end);
    }
    for (std::size_t at = word.begin; at < word.end;) {
      const std::size_t base = at;
      std::size_t resume;
      std::uint64_t ends = Window<kFamily>(text.data + at, word.end - at, classes_.data(), options_)
                               .ends(matcher, resume);
      if (const int count = std::popcount(ends)) {
        // Eight at a time, past the last if need be: the loop's length is then easier to predict.
        Range* out = writer.room(count + 8);
        for (std::size_t begin = at, rest = ends; rest; out += 8) {
          for (int index = 0; index < 8; ++index, rest &= rest - 1) {
            const std::size_t end = base + std::countr_zero(rest);
            out[index] = {std::exchange(begin, end), end};
          }
        }
        writer.added(count);
        at = base + std::bit_width(ends) - 1;
      }
      if (at < base + resume) at = scan(text, at, base + resume, matcher, writer);
    }
  }
#endif

  CharClasses classes_;
  ScanOptions options_;
};

}  // namespace

SplitterPtr make_scanner(const std::string& family, const std::vector<CharSet>& sets,
                         ScanOptions options) {
  if (family == "gpt2") return std::make_shared<Scanner<Family::kGpt2>>(sets, options);
  if (family == "plain") return std::make_shared<Scanner<Family::kPlain>>(sets, options);
  if (family == "cased") return std::make_shared<Scanner<Family::kCased>>(sets, options);
  if (family == "deepseek") return std::make_shared<Scanner<Family::kDeepSeek>>(sets, options);
  throw std::invalid_argument("no scanner for " + family);
}

}  // namespace tokkit
