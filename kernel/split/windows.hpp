// The known split patterns, 64 bytes at a time: each class of character is a mask of bits, and the
// starts of the matches follow from arithmetic on them. What that cannot settle is left to Matcher.
//
// Bit i stands for byte i, so `mask << 1` marks the byte after each. Under GPT-2's pattern:
//   text              t o _ b e ,      (_ is a space)
//   first of its run  1 0 0 1 0 1      of letters, numbers or symbols
//   after a blank     0 0 0 1 0 0      such a run starts at that blank instead
//   starts            1 0 1 0 0 1      "to", " be", ","
#pragma once
#include "split/matchers.hpp"
#include "text/byte_masks.hpp"

#ifdef TOKKIT_VECTORS
namespace tokkit {

template <Family kFamily>
class Window {
 public:
  // A match starts at `at`, and `size` bytes of the text are left.
  TOKKIT_VECTORS TOKKIT_INLINE Window(const Byte* at, std::size_t size, const Byte* classes,
                                      ScanOptions options)
      : at_(at), size_(size), options_(options), valid_(low_bits(size)) {
    classify_ascii();
    if (high_) classify_others(classes);
    symbols_ = valid_ & ~(letters_ | numbers_ | spaces_ | han_);
  }

  // Where matches surely end. `resume` is set to the first place where another window is of use.
  TOKKIT_VECTORS TOKKIT_INLINE Mask ends(const Matcher<kFamily>& matcher, std::size_t& resume) {
    Mask starts = kFamily == Family::kGpt2 ? gpt2_starts() : later_starts();
    for (Mask quotes = quotes_ & low_bits(kSureBytes); quotes; quotes &= quotes - 1) {
      const Mask quote = quotes & -quotes;
      const Byte* const at = at_ + std::countr_zero(quote);
      if (!(quote & (kIsCased ? letters_ << 1 : starts))) continue;
      if (const auto size = matcher.skip_suffix(at) - at) {
        starts = (starts & ~(quote << 1)) | quote << size;
        if (kIsCased) hard_ |= quote;
      }
    }
    // The end of the window may hide the rest of a character, a suffix or a run of spaces.
    const Mask solid = valid_ & ~spaces_;
    const bool is_whole = size_ <= kSureBytes && (kFamily == Family::kGpt2 || solid >> (size_ - 1));
    Mask sure =
        is_whole ? valid_ << 1 : low_bits(std::min<std::size_t>(std::bit_width(solid), kSureBytes));
    if (is_whole) starts |= valid_ + 1;
    hard_ &= valid_;
    sure &= ~hard_ & (hard_ - 1);
    // Whether the last of some spaces stands alone depends on the character after it.
    if constexpr (kIsDeepSeek) sure &= ~(hard_ >> 1);
    resume = hard_ ? std::countr_zero(hard_) + 1 : 1;
    return starts & sure & ~Mask{1};
  }

 private:
  // The last 4 of the 64 bytes may begin a character or a suffix that the window cuts short.
  static constexpr std::size_t kSureBytes = 60;
  static constexpr bool kIsCased = kFamily == Family::kCased;
  static constexpr bool kIsDeepSeek = kFamily == Family::kDeepSeek;

  static Mask first_of_run(Mask mask) { return mask & ~(mask << 1); }
  // The rest of each run in `runs` from a bit of `seeds` on.
  static Mask spread(Mask seeds, Mask runs) { return ((runs + (seeds & runs)) ^ runs) & runs; }

  TOKKIT_VECTORS TOKKIT_INLINE Mask between(Byte first, Byte last, Byte fold = 0) const {
    return Vectors::between(at_, first, last, fold) & valid_;
  }

  TOKKIT_VECTORS TOKKIT_INLINE void classify_ascii() {
    high_ = between(0x80, 0xFE);
    letters_ = between('a', 'z', 0x20) | high_;
    numbers_ = between('0', '9');
    blanks_ = between(' ', ' ');
    spaces_ = between('\t', '\r') | blanks_;
    quotes_ = options_.contractions ? between('\'', '\'') : 0;
    if constexpr (kFamily != Family::kGpt2) line_ends_ = between('\n', '\n') | between('\r', '\r');
    if constexpr (kIsCased) {
      upper_ = between('A', 'Z');
      caseless_ = high_;
      if (options_.slashes) hard_ = between('/', '/') & line_ends_ << 1;
    }
    if constexpr (kIsDeepSeek) hard_ = (between(0, 0x1F) & ~spaces_) | between(0x7F, 0x7F);
  }

  // Every byte of a character gets its class. Until now they have counted as caseless letters.
  TOKKIT_VECTORS TOKKIT_INLINE void classify_others(const Byte* classes) {
    continuations_ = between(0x80, 0xBF);
    Mask marks = 0;
    for (Mask leads = high_ & ~continuations_; leads; leads &= leads - 1) {
      const int index = std::countr_zero(leads);
      const Byte* next = at_ + index;
      const Byte kind = classes[next_char(next)];
      if (kind == (kIsCased ? kLetter | kUpper | kLower : kLetter)) continue;
      const Mask bytes = ((Mask{1} << (next - at_ - index)) - 1) << index;
      if (kind & (kHan | kOther)) {
        (kind == (kHan | kLetter) ? han_ : hard_) |= bytes;
        letters_ &= ~bytes, caseless_ &= ~bytes;
        continue;
      }
      const Byte letter_case = kind & (kUpper | kLower);
      if (letter_case == (kUpper | kLower)) {
        marks |= bytes;
        continue;
      }
      caseless_ &= ~bytes;
      if (letter_case == kUpper) upper_ |= bytes;
      if (kind & kLetter) continue;
      letters_ &= ~bytes;
      if (kind & kNumber) numbers_ |= bytes;
      if (kind & kSpace) spaces_ |= bytes;
    }
    hard_ |= high_ & (kFamily == Family::kGpt2 ? spaces_ : spaces_ | numbers_);
    if constexpr (kIsCased) hard_ |= (marks & first_of_run(letters_)) | (upper_ & caseless_ << 1);
  }

  // DeepSeek's spaces cannot see the numbers or the Han after them.
  Mask before_solid(Mask mask) const {
    return mask & (valid_ & ~spaces_ & ~(kIsDeepSeek ? numbers_ | han_ : 0)) >> 1;
  }

  Mask gpt2_starts() const {
    const Mask runs = first_of_run(letters_) | first_of_run(numbers_) | first_of_run(symbols_);
    return (runs & ~(blanks_ << 1)) | first_of_run(spaces_) | before_solid(spaces_);
  }

  TOKKIT_INLINE Mask later_starts() const {
    const Mask gaps = spaces_ & ~line_ends_;
    Mask starts = first_of_run(symbols_) & ~(blanks_ << 1);
    Mask leads = starts | spread(starts << 1, continuations_);
    if constexpr (kIsDeepSeek) {  // only ASCII symbols lead, and only ASCII letters
      const Mask ascii_letters = letters_ & ~high_;
      leads = starts & ~high_ & ascii_letters >> 1;
      starts |= (ascii_letters + (leads << 1)) & letters_ & high_;
    }
    starts |= (first_of_run(letters_) & ~((gaps | leads) << 1)) | first_of_run(han_);
    if constexpr (kIsCased) starts |= upper_ & (letters_ & ~upper_) << 1;

    // Line ends after symbols go with them. Other spaces are cut after their last line end.
    starts |= first_of_run(spaces_ & ~spread(symbols_ << 1, line_ends_)) | before_solid(gaps);
    for (Mask indents = gaps & line_ends_ << 1; indents; indents &= indents - 1) {
      const Mask indent = indents & -indents;
      if (!((gaps + indent) & line_ends_)) starts |= indent;
    }

    if (options_.single_digits) return starts | numbers_;
    const Mask four = numbers_ & numbers_ >> 1 & numbers_ >> 2 & numbers_ >> 3;
    for (Mask groups = first_of_run(numbers_); groups; groups = (groups & four) << 3)
      starts |= groups;
    return starts;
  }

  const Byte* at_;
  std::size_t size_;
  ScanOptions options_;
  Mask valid_, high_, letters_, numbers_, spaces_, symbols_, blanks_, quotes_;
  Mask line_ends_ = 0, continuations_ = 0, upper_ = 0, caseless_ = 0, han_ = 0;
  Mask hard_ = 0;  // where the masks cannot tell
};

}  // namespace tokkit
#endif
