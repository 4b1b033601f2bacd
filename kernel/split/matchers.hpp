// The known split patterns, one match at a time. Twins: the regexes in text/patterns/known.py.
#pragma once
#include "split/splitter.hpp"

namespace tokkit {

// kPlain is cl100k's family, and kCased is o200k's, which also cuts where the case changes.
// kDeepSeek stands for a chain of three patterns.
enum class Family { kGpt2, kPlain, kCased, kDeepSeek };

// The bits of a character's class. In kCased a mark is both upper and lower, yet no letter.
// kHan runs stand apart. kOther is for kDeepSeek: what is not even punctuation or a symbol.
enum : Byte {
  kLetter = 1,
  kNumber = 2,
  kSpace = 4,
  kUpper = 8,
  kLower = 16,
  kHan = 32,
  kOther = 64
};
inline constexpr Byte kNotSymbol = kLetter | kNumber | kSpace;

// Every character is in some match, so each match starts where the last one ended.
template <Family kFamily>
class Matcher {
 public:
  Matcher(const Byte* classes, ScanOptions options, const Byte* end)
      : classes_(classes), options_(options), end_(end) {}

  // The end of the match that starts at `at`.
  const Byte* match(const Byte* at) const {
    if constexpr (kFamily == Family::kDeepSeek) return match_deepseek(at);
    if constexpr (kFamily != Family::kCased) {
      if (const Byte* end = skip_suffix(at); end != at) return end;
    }
    const Byte* next = at;
    const Byte first = classes_[next_char(next)];
    if constexpr (kFamily == Family::kGpt2) {
      const Byte kind = (*at == ' ' && next < end_ ? class_at(next) : first) & kNotSymbol;
      if (kind != kSpace) return skip<kNotSymbol>(next, kind);
    } else {
      if (first & kHan) return skip<kHan>(next);
      if (first & kNumber) return skip_numbers(next);
      if (const Byte* end = match_word(at, next, first)) return end;
      const Byte kind = *at == ' ' && next < end_ ? class_at(next) : first;
      if (!(kind & kNotSymbol)) return skip_line_ends(skip<kNotSymbol>(next, 0));
    }
    return match_spaces(at);
  }

  // Past 's, 't, 're, 've, 'm, 'll or 'd, if one is at `at`.
  const Byte* skip_suffix(const Byte* at) const {
    if (end_ - at < 2 || *at != '\'' || !options_.contractions) return at;
    constexpr Byte kFold = kFamily == Family::kGpt2 ? 0 : 0x20;
    const Byte one = at[1] | kFold;
    if (one == 's' || one == 't' || one == 'm' || one == 'd') return at + 2;
    if (end_ - at < 3) return at;
    const Byte two = at[2] | kFold;
    if (((one == 'r' || one == 'v') && two == 'e') || (one == 'l' && two == 'l')) return at + 3;
    return kFold && char_at(at + 1) == U'\u017F' ? at + 3 : at;  // the long s folds to s
  }

 private:
  static bool is_line_end(Byte byte) { return byte == '\n' || byte == '\r'; }
  Byte class_at(const Byte* at) const { return classes_[char_at(at)]; }

  // Past the characters whose class, under kMask, is `wanted`.
  template <Byte kMask>
  const Byte* skip(const Byte* at, Byte wanted = kMask) const {
    for (const Byte* next = at; at < end_ && (classes_[next_char(next)] & kMask) == wanted;) {
      at = next;
    }
    return at;
  }

  const Byte* skip_numbers(const Byte* at) const {
    for (int more = options_.single_digits ? 0 : 2; more; --more) {
      if (at < end_ && (class_at(at) & kNumber)) at += char_size(*at);
    }
    return at;
  }

  const Byte* skip_line_ends(const Byte* at) const {
    while (at < end_ && (is_line_end(*at) || (options_.slashes && *at == '/'))) ++at;
    return at;
  }

  // Letters, with one other character before them; null if there are none.
  const Byte* match_word(const Byte* at, const Byte* next, Byte first) const {
    if (is_line_end(*at)) return nullptr;
    if constexpr (kFamily != Family::kCased) {
      const Byte* end = skip<kLetter>(next);
      return (first & kLetter) || end != next ? end : nullptr;
    } else {
      const Byte* const begin = first & (kUpper | kLower) ? at : next;
      const Byte *end = begin, *after_lower = nullptr;
      for (next = end; end < end_; end = next) {
        const Byte kind = classes_[next_char(next)];
        if (!(kind & kUpper)) {
          if (kind & kLower) after_lower = skip<kLower>(next);
          break;
        }
        if (kind & kLower) after_lower = next;
      }
      if (after_lower) end = after_lower;
      return end == begin ? nullptr : skip_suffix(end);
    }
  }

  const Byte* match_spaces(const Byte* at) const {
    const Byte* const end = skip<kSpace>(at);
    if (options_.last_spaces && end == end_) return end;
    if constexpr (kFamily != Family::kGpt2) {
      for (const Byte* after = end; after > at; --after) {
        if (is_line_end(after[-1])) return after;
      }
    }
    const Byte* last = previous_char(end);
    if (end == end_ || last == at) return end;
    return kFamily == Family::kDeepSeek && (class_at(end) & (kNumber | kHan)) ? end : last;
  }

  // The first two patterns cut out numbers and Han, so no match of the third crosses into either.
  const Byte* match_deepseek(const Byte* at) const {
    constexpr Byte kAll = 0xFF;
    const auto is_ascii_letter = [](Byte byte) { return Byte((byte | 0x20) - 'a') < 26; };
    const Byte* next = at;
    const Byte first = classes_[next_char(next)], han = first & kHan;
    if (first & kNumber) return skip_numbers(next);
    if (next == end_) return next;
    const Byte second = class_at(next), letter = kLetter | han;
    if (*at < 0x80 && !first && is_ascii_letter(*next)) {
      return std::find_if_not(next, end_, is_ascii_letter);
    }
    const bool may_lead = first != han && !is_line_end(*at);
    if (first == letter || (may_lead && second == letter)) return skip<kAll>(next, letter);
    if (first == han || (*at == ' ' && !second)) {
      const Byte* const end = skip<kAll>(next, han);
      return han ? end : skip_line_ends(end);
    }
    if (first & kSpace) return match_spaces(at);
    // Nothing matches these, but the last may lead a word.
    const Byte* const end = skip<kAll>(next, first);
    return end < end_ && class_at(end) == letter ? previous_char(end) : end;
  }

  const Byte* classes_;
  ScanOptions options_;
  const Byte* end_;
};

}  // namespace tokkit
