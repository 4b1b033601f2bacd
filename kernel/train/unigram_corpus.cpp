#include "train/unigram_corpus.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <string>
#include <string_view>

#include "train/units.hpp"

namespace tokkit::unigram {
namespace {

constexpr int kAny = 0, kAlone = -1, kLeftOut = -2;
constexpr char32_t kMarker = U'\u2581';

// Adds segments to a corpus, each once.
class SegmentSet {
 public:
  SegmentSet(Corpus& corpus, std::size_t expected)
      : corpus_(corpus), slots_(std::bit_ceil(2 * expected + 2)) {}

  void add(std::u32string_view segment, Count count) {
    const auto hash = static_cast<std::uint32_t>(std::hash<std::u32string_view>()(segment));
    std::size_t at = hash & (slots_.size() - 1);
    for (; slots_[at].number; at = (at + 1) & (slots_.size() - 1)) {
      const std::uint32_t index = slots_[at].number - 1;
      if (slots_[at].hash == hash &&
          segment ==
              std::u32string_view(&corpus_.text[corpus_.starts[index]], corpus_.length(index))) {
        corpus_.counts[index] += count;
        return;
      }
    }
    if (corpus_.text.size() + segment.size() + 1 >= UINT32_MAX) {
      throw std::overflow_error("too many characters in distinct words");
    }
    corpus_.text.insert(corpus_.text.end(), segment.begin(), segment.end());
    corpus_.text.push_back(kEnd);
    corpus_.starts.push_back(static_cast<std::uint32_t>(corpus_.text.size()));
    corpus_.counts.push_back(count);
    slots_[at] = {hash, static_cast<std::uint32_t>(corpus_.size())};
    if (2 * corpus_.size() > slots_.size()) grow();
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = 0;  // the segment's index plus one; 0 is free
  };

  void grow() {
    std::vector<Slot> larger(2 * slots_.size());
    for (const Slot& slot : slots_) {
      if (!slot.number) continue;
      std::size_t at = slot.hash & (larger.size() - 1);
      while (larger[at].number) at = (at + 1) & (larger.size() - 1);
      larger[at] = slot;
    }
    slots_ = std::move(larger);
  }

  Corpus& corpus_;
  std::vector<Slot> slots_;
};

}  // namespace

Corpus cut_words(const train::WordTable& words, const std::unordered_map<char32_t, int>& groups,
                 const Poll& poll) {
  train::UnitMap<int> group_of(kLeftOut);
  for (const auto& [character, group] : groups) group_of[character] = group;
  Corpus corpus;
  SegmentSet distinct(corpus, words.size() / 2);
  Pace pace(poll);
  std::u32string segment;
  for (std::size_t index = 0; index < words.size(); ++index) {
    int current = kAny;
    const auto finish = [&] {
      if (!segment.empty()) distinct.add(segment, words.count(index));
      segment.clear();
      current = kAny;
    };
    const std::string_view word = words.word(index);
    for (const Byte *at = bytes_of(word), *end = at + word.size(); at < end; pace.step(1)) {
      const char32_t character = next_char(at);
      const int group = group_of[character];
      const bool joins = group >= 0 && (group == current || group == kAny || current == kAny);
      const bool starts_word = character == kMarker && !segment.ends_with(kMarker);
      if (!joins || starts_word || segment.size() == kMaxSegmentLength ||
          (character == '0' && segment.ends_with('<'))) {
        finish();
      }
      if (group != kLeftOut) segment.push_back(character);
      current = std::max(current, group);
      if (group == kAlone) finish();
    }
    finish();
  }
  corpus.text.shrink_to_fit();
  return corpus;
}

}  // namespace tokkit::unigram
