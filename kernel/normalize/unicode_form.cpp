// The four normal forms. Python twin: text/unicode/normalization.py.
#include <array>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "normalize/normalizer.hpp"

namespace tokkit {
namespace {

constexpr char32_t kSyllable = 0xAC00, kLead = 0x1100, kVowel = 0x1161, kNoTail = 0x11A7;
constexpr char32_t kLeads = 19, kVowels = 21, kTails = 28, kSyllables = kLeads * kVowels * kTails;

bool is_syllable(char32_t point) { return point - kSyllable < kSyllables; }
bool is_vowel(char32_t point) { return point - kVowel < kVowels; }
bool is_tail(char32_t point) { return point - kNoTail - 1 < kTails - 1; }

// A character, and above it the number of input characters that it uses up.
using Change = std::uint32_t;
constexpr int kPointBits = 21;
char32_t point_of(Change change) { return change & ((1 << kPointBits) - 1); }
std::uint32_t used_by(Change change) { return change >> kPointBits; }
Change make_change(char32_t point, std::uint32_t used) { return point | used << kPointBits; }

class UnicodeForm final : public LocalNormalizer {
 public:
  explicit UnicodeForm(const FormTables& tables)
      : parts_(tables.decompositions.begin(), tables.decompositions.end()) {
    for (const auto& [point, rank] : tables.combining_classes) ranks_.add(point, point, rank);
    for (const auto& [pair, joined] : tables.compositions) {
      pairs_[key(pair.first, pair.second)] = joined;
      seconds_.insert(pair.second);
    }
  }

  bool is_per_character() const override { return false; }

  bool reaches_forward(char32_t point) const override {
    const auto found = parts_.find(point);
    return composes() || ranks_[found == parts_.end() ? point : found->second.back()];
  }

  bool reaches_back(char32_t point) const override {
    if (const auto found = parts_.find(point); found != parts_.end()) point = found->second.front();
    if (ranks_[point]) return true;
    return composes() && (seconds_.contains(point) || is_vowel(point) || is_tail(point));
  }

  Text normalize(const Text& text, Buffer& out, Scratch& scratch) const override {
    const auto changes = scratch.numbers.borrow();
    changes->clear();
    decompose(text, scratch.pace, [&](Change change) { changes->push(change); });
    if (!is_ordered(*changes)) order_marks(text, *changes, scratch.pace);
    if (composes()) compose(*changes, scratch.pace);
    std::size_t at = 0;
    for (const Change change : *changes) {
      out.append(point_of(change), used_by(change) ? text.span_at(at) : text.span_before(at));
      for (std::uint32_t used = used_by(change); used; --used) at += char_size(text.data[at]);
    }
    return out.text();
  }

 private:
  static std::uint64_t key(std::uint64_t first, char32_t second) { return first << 32 | second; }
  bool composes() const { return !pairs_.empty(); }
  Byte rank(Change change) const { return ranks_[point_of(change)]; }

  template <class Visit>
  void decompose(Text text, Pace& pace, Visit visit) const {
    for (const Byte* at = text.data; at < text.end(); pace.step(4)) {
      const char32_t point = next_char(at);
      if (is_syllable(point)) {
        const char32_t head = (point - kSyllable) / kTails, tail = (point - kSyllable) % kTails;
        visit(make_change(kLead + head / kVowels, 1));
        visit(make_change(kVowel + head % kVowels, 0));
        if (tail) visit(make_change(kNoTail + tail, 0));
      } else if (const auto found = parts_.find(point); found != parts_.end()) {
        std::uint32_t used = 1;
        for (const char32_t part : found->second) visit(make_change(part, std::exchange(used, 0)));
      } else {
        visit(make_change(point, 1));
      }
    }
  }

  bool is_ordered(const Array<Change>& changes) const {
    const auto swaps = [&](Change one, Change next) {
      return rank(next) && rank(next) < rank(one);
    };
    return std::adjacent_find(changes.begin(), changes.end(), swaps) == changes.end();
  }

  // A text may be nothing but marks. So each run of them gets a counting sort, which takes them
  // from the text again instead of from a copy.
  void order_marks(Text text, Array<Change>& changes, Pace& pace) const {
    std::array<std::size_t, 256> places;  // where the run's next mark of each rank goes
    std::size_t done = 0, run_end = 0;
    decompose(text, pace, [&](Change change) {
      const std::size_t at = done++;
      if (!rank(change)) return;
      if (at >= run_end) {
        places.fill(0);
        for (run_end = at; run_end < changes.size() && rank(changes[run_end]); ++run_end) {
          ++places[rank(changes[run_end])];
        }
        std::exclusive_scan(places.begin(), places.end(), places.begin(), at);
      }
      changes[places[rank(change)]++] = change;
    });
  }

  void compose(Array<Change>& changes, Pace& pace) const {
    Change *out = changes.begin(), *starter = nullptr;
    Byte last_rank = 0;
    for (const Change change : changes) {
      pace.step(4);
      if (starter && (starter == out - 1 || last_rank < rank(change))) {
        if (const char32_t joined = join(point_of(*starter), point_of(change))) {
          *starter = make_change(joined, used_by(*starter) + used_by(change));
          continue;
        }
      }
      last_rank = rank(change);
      if (last_rank == 0) starter = out;
      *out++ = change;
    }
    changes.end_at(out);
  }

  char32_t join(char32_t first, char32_t second) const {
    if (is_vowel(second) && first - kLead < kLeads) {
      return kSyllable + ((first - kLead) * kVowels + second - kVowel) * kTails;
    }
    if (is_tail(second) && is_syllable(first)) {
      return (first - kSyllable) % kTails ? 0 : first + second - kNoTail;
    }
    const auto found = pairs_.find(key(first, second));
    return found == pairs_.end() ? 0 : found->second;
  }

  CharClasses ranks_;
  std::unordered_map<std::uint32_t, std::vector<std::uint32_t>> parts_;
  std::unordered_map<std::uint64_t, char32_t> pairs_;
  std::unordered_set<char32_t> seconds_;
};

}  // namespace

NormalizerPtr make_unicode_form(const FormTables& tables) {
  return std::make_shared<UnicodeForm>(tables);
}

}  // namespace tokkit
