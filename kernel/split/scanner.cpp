#include "split/matchers.hpp"
#include "split/splitter.hpp"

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
      for (std::size_t at = word.begin; at < word.end;) {
        const std::size_t end = matcher.match(text.data + at) - text.data;
        writer.add(std::exchange(at, end), end);
      }
    }
    writer.flush();
  }

 private:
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
