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
#include "text/byte_search.hpp"

#ifdef TOKKIT_X86
#include <immintrin.h>

namespace tokkit {

template <Known kPattern>
class Window {
 public:
  using Mask = std::uint64_t;

  // A match starts at `at`, and `size` bytes of the text are left.
  TOKKIT_AVX2 TOKKIT_INLINE Window(const Byte* at, std::size_t size, const Byte* classes)
      : at_(at), size_(size), valid_(low_bits(size)) {
    classify_ascii();
    if (high_) classify_others(classes);
    symbols_ = valid_ & ~(letters_ | numbers_ | spaces_);
  }

  // Where matches surely end. `resume` is set to the first place where another window is of use.
  TOKKIT_AVX2 TOKKIT_INLINE Mask ends(const Matcher<kPattern>& matcher, std::size_t& resume) {
    Mask starts = kPattern == Known::kGpt2 ? gpt2_starts() : later_starts();
    for (Mask quotes = quotes_ & low_bits(kSureBytes); quotes; quotes &= quotes - 1) {
      const Mask quote = quotes & -quotes;
      const Byte* const at = at_ + std::countr_zero(quote);
      if (!(quote & (kIsO200k ? letters_ << 1 : starts))) continue;
      if (const auto size = matcher.skip_suffix(at) - at) {
        starts = (starts & ~(quote << 1)) | quote << size;
        if (kIsO200k) hard_ |= quote;
      }
    }
    // The end of the window may hide the rest of a character, a suffix or a run of spaces.
    const Mask solid = valid_ & ~spaces_;
    const bool is_whole = size_ <= kSureBytes && (kPattern == Known::kGpt2 || solid >> (size_ - 1));
    Mask sure =
        is_whole ? valid_ << 1 : low_bits(std::min<std::size_t>(std::bit_width(solid), kSureBytes));
    if (is_whole) starts |= valid_ + 1;
    hard_ &= valid_;
    sure &= ~hard_ & (hard_ - 1);
    resume = hard_ ? std::countr_zero(hard_) + 1 : 1;
    return starts & sure & ~Mask{1};
  }

 private:
  // The last 4 of the 64 bytes may begin a character or a suffix that the window cuts short.
  static constexpr std::size_t kSureBytes = 60;
  static constexpr bool kIsO200k = kPattern == Known::kO200k;

  static Mask first_of_run(Mask mask) { return mask & ~(mask << 1); }
  // The rest of each run in `runs` from a bit of `seeds` on.
  static Mask spread(Mask seeds, Mask runs) { return ((runs + (seeds & runs)) ^ runs) & runs; }

  TOKKIT_AVX2 TOKKIT_INLINE Mask between(Byte first, Byte last, Byte fold = 0) const {
    Mask found = 0;
    for (int half = 0; half < 64; half += 32) {
      __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at_ + half));
      bytes = _mm256_or_si256(bytes, _mm256_set1_epi8(fold));
      const __m256i hits =
          first == last ? _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(first))
                        : _mm256_cmpgt_epi8(_mm256_set1_epi8(last - first - 127),
                                            _mm256_add_epi8(bytes, _mm256_set1_epi8(128 - first)));
      found |= Mask{static_cast<std::uint32_t>(_mm256_movemask_epi8(hits))} << half;
    }
    return found & valid_;
  }

  TOKKIT_AVX2 TOKKIT_INLINE void classify_ascii() {
    high_ = between(0x80, 0xFE);
    letters_ = between('a', 'z', 0x20) | high_;
    numbers_ = between('0', '9');
    blanks_ = between(' ', ' ');
    spaces_ = between('\t', '\r') | blanks_;
    quotes_ = between('\'', '\'');
    if constexpr (kPattern != Known::kGpt2) line_ends_ = between('\n', '\n') | between('\r', '\r');
    if constexpr (kIsO200k) {
      upper_ = between('A', 'Z');
      caseless_ = high_;
      hard_ = between('/', '/') & line_ends_ << 1;
    }
  }

  // Every byte of a character gets its class. Until now they have counted as caseless letters.
  TOKKIT_AVX2 TOKKIT_INLINE void classify_others(const Byte* classes) {
    continuations_ = between(0x80, 0xBF);
    Mask marks = 0;
    for (Mask leads = high_ & ~continuations_; leads; leads &= leads - 1) {
      const int index = std::countr_zero(leads);
      const Byte* next = at_ + index;
      const Byte kind = classes[next_char(next)];
      if (kind == (kIsO200k ? kLetter | kUpper | kLower : kLetter)) continue;
      const Mask bytes = ((Mask{1} << (next - at_ - index)) - 1) << index;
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
    hard_ |= high_ & (kPattern == Known::kGpt2 ? spaces_ : spaces_ | numbers_);
    if constexpr (kIsO200k) hard_ |= (marks & first_of_run(letters_)) | (upper_ & caseless_ << 1);
  }

  Mask before_solid(Mask mask) const { return mask & (valid_ & ~spaces_) >> 1; }

  Mask gpt2_starts() const {
    const Mask runs = first_of_run(letters_) | first_of_run(numbers_) | first_of_run(symbols_);
    return (runs & ~(blanks_ << 1)) | first_of_run(spaces_) | before_solid(spaces_);
  }

  TOKKIT_INLINE Mask later_starts() const {
    const Mask gaps = spaces_ & ~line_ends_;
    Mask starts = first_of_run(symbols_) & ~(blanks_ << 1);
    const Mask leads = gaps | starts | spread(starts << 1, continuations_);
    starts |= first_of_run(letters_) & ~(leads << 1);
    if constexpr (kIsO200k) starts |= upper_ & (letters_ & ~upper_) << 1;

    // Line ends after symbols go with them. Other spaces are cut after their last line end.
    starts |= first_of_run(spaces_ & ~spread(symbols_ << 1, line_ends_)) | before_solid(gaps);
    for (Mask indents = gaps & line_ends_ << 1; indents; indents &= indents - 1) {
      const Mask indent = indents & -indents;
      if (!((gaps + indent) & line_ends_)) starts |= indent;
    }

    if constexpr (kPattern == Known::kQwen2) return starts | numbers_;
    const Mask four = numbers_ & numbers_ >> 1 & numbers_ >> 2 & numbers_ >> 3;
    for (Mask groups = first_of_run(numbers_); groups; groups = (groups & four) << 3)
      starts |= groups;
    return starts;
  }

  const Byte* at_;
  std::size_t size_;
  Mask valid_, high_, letters_, numbers_, spaces_, symbols_, blanks_, quotes_;
  Mask line_ends_ = 0, continuations_ = 0, upper_ = 0, caseless_ = 0;
  Mask hard_ = 0;  // where the masks cannot tell
};

}  // namespace tokkit
#endif
