// Loops over a Text that take many bytes at a time, reading into its padding.
#pragma once
#include "text/byte_masks.hpp"
#include "text/text.hpp"

#ifdef TOKKIT_X86
#include <emmintrin.h>
#endif

namespace tokkit {

// Bit i says whether at[i] is `one` or `other`, for 64 bytes.
inline std::uint64_t where_either(const Byte* at, Byte one, Byte other) {
  std::uint64_t found = 0;
#ifdef TOKKIT_X86
  // SSE2, which can be inlined into any caller.
  if (use_vectors()) {
    const __m128i ones = _mm_set1_epi8(one), others = _mm_set1_epi8(other);
    for (int part = 0; part < 64; part += 16) {
      const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(at + part));
      const __m128i hits = _mm_or_si128(_mm_cmpeq_epi8(bytes, ones), _mm_cmpeq_epi8(bytes, others));
      found |= static_cast<std::uint64_t>(_mm_movemask_epi8(hits)) << part;
    }
    return found;
  }
#elif defined(TOKKIT_NEON)
  if (use_vectors()) return Vectors::between(at, one, one) | Vectors::between(at, other, other);
#endif
  for (int part = 0; part < 64; part += 8) {
    constexpr std::uint64_t kEach = 0x0101010101010101, kLow = 0x7F * kEach;
    const auto nonzero = [](std::uint64_t bytes) { return ((bytes & kLow) + kLow) | bytes; };
    const auto bytes = load<std::uint64_t>(at + part);
    const std::uint64_t hits = ~(nonzero(bytes ^ one * kEach) & nonzero(bytes ^ other * kEach));
    found |= ((hits & ~kLow) * 0x0002040810204081 >> 56) << part;
  }
  return found;
}

// Calls `visit(position)` for each byte that is `one` or `other`.
template <class Visit>
TOKKIT_INLINE void for_each_of(Text text, Byte one, Byte other, Visit visit) {
  for (std::size_t base = 0; base < text.size; base += 64) {
    std::uint64_t found = where_either(text.data + base, one, other) & low_bits(text.size - base);
    for (; found; found &= found - 1) visit(base + std::countr_zero(found));
  }
}

// memcpy for words: it may read and write up to 32 bytes more than it was asked to.
inline void copy_padded(Byte* to, const Byte* from, std::size_t size) {
  size <= 32 ? std::memcpy(to, from, 32) : std::memcpy(to, from, size);
}

}  // namespace tokkit
