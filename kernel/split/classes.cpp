// Whitespace, WordRuns, Punctuation, Digits and their like, alone or fused, in one pass.
#include <array>

#include "split/splitter.hpp"

namespace tokkit {
namespace {

class ClassSplitter final : public Splitter {
 public:
  ClassSplitter(const std::vector<CharSet>& sets, unsigned dropped,
                const std::vector<unsigned>& joins)
      : classes_(sets) {
    if (sets.size() > 4 || joins.size() != 1u << sets.size())
      throw std::invalid_argument("classes");
    for (unsigned next = 0; next < joins.size(); ++next) {
      const bool starts = !(dropped >> next & 1);
      edges_[kOutside][next] = is_kept_[next] = starts;
      for (unsigned previous = 0; previous < joins.size(); ++previous) {
        const bool ends = !(dropped >> previous & 1);
        const bool joined = starts && ends && (joins[previous] >> next & 1);
        edges_[previous][next] = joined ? 0 : starts + ends;
      }
    }
  }

  void split(Text text, Words words, WordSink& sink, Scratch& scratch) const override {
    WordWriter writer(text, sink, scratch.pace);
    for (const Range word : words) cut(text, word, writer);
    writer.flush();
  }

 private:
  static constexpr unsigned kOutside = 16;
  static constexpr std::size_t kStretch = 128;

  // Starts and ends of words alternate in `edges`, which is written without a branch.
  void cut(Text text, Range word, WordWriter& writer) const {
    std::size_t edges[2 * kStretch + 4], count = 0;
    const Byte* const classes = classes_.data();
    unsigned previous = kOutside;
    for (const Byte *at = text.data + word.begin, *end = text.data + word.end; at < end;) {
      for (const Byte* stop = at + std::min<std::size_t>(end - at, kStretch); at < stop;) {
        edges[count] = edges[count + 1] = at - text.data;
        const unsigned next = classes[next_char(at)];
        count += edges_[previous][next];
        previous = next;
      }
      std::memcpy(writer.room(count / 2), edges, count / 2 * sizeof(Range));
      writer.added(count / 2);
      if (count % 2) edges[0] = edges[count - 1];
      count %= 2;
    }
    if (is_kept_[previous]) writer.add(edges[0], word.end);
  }

  CharClasses classes_;
  std::array<std::array<Byte, 16>, kOutside + 1> edges_{};
  std::array<bool, kOutside + 1> is_kept_{};
};

}  // namespace

SplitterPtr make_class_splitter(const std::vector<CharSet>& sets, unsigned dropped,
                                const std::vector<unsigned>& joins) {
  return std::make_shared<ClassSplitter>(sets, dropped, joins);
}

}  // namespace tokkit
