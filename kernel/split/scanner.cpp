#include "split/matchers.hpp"
#include "split/splitter.hpp"
#include "split/windows.hpp"

namespace tokkit {
namespace {

template <Known kPattern>
class Scanner final : public Splitter {
 public:
  explicit Scanner(const std::vector<CharSet>& sets) : classes_(sets) {}

  void split(Text text, Words words, WordSink& sink, Scratch& scratch) const override {
    WordWriter writer(text, sink, scratch.pace);
    for (const Range word : words) {
      const Matcher<kPattern> matcher(classes_.data(), text.data + word.end);
#ifdef TOKKIT_X86
      if (use_avx2()) {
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
                          const Matcher<kPattern>& matcher, WordWriter& writer) {
    while (at < stop) {
      const std::size_t end = matcher.match(text.data + at) - text.data;
      writer.add(std::exchange(at, end), end);
    }
    return at;
  }

#ifdef TOKKIT_X86
  TOKKIT_AVX2 void scan_windows(Text text, Range word, const Matcher<kPattern>& matcher,
                                WordWriter& writer) const {
    for (std::size_t at = word.begin; at < word.end;) {
      const std::size_t base = at;
      std::size_t resume;
      std::uint64_t ends =
          Window<kPattern>(text.data + at, word.end - at, classes_.data()).ends(matcher, resume);
      if (const int count = std::popcount(ends)) {
        // Eight at a time, past the last if need be: the loop's length is then easier to predict.
        Range* out = writer.room(count + 8);
        for (std::size_t begin = at, rest = ends; rest; out += 8) {
          for (int index = 0; index < 8; ++index, rest &= rest - 1) {
            const std::size_t end = base + _tzcnt_u64(rest);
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
};

}  // namespace

SplitterPtr make_scanner(const std::string& name, const std::vector<CharSet>& sets) {
  if (name == "gpt2") return std::make_shared<Scanner<Known::kGpt2>>(sets);
  if (name == "cl100k") return std::make_shared<Scanner<Known::kCl100k>>(sets);
  if (name == "o200k") return std::make_shared<Scanner<Known::kO200k>>(sets);
  if (name == "llama3") return std::make_shared<Scanner<Known::kLlama3>>(sets);
  if (name == "qwen2") return std::make_shared<Scanner<Known::kQwen2>>(sets);
  throw std::invalid_argument("no scanner for " + name);
}

}  // namespace tokkit
