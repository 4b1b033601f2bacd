// Tests 64 bytes at a time, with AVX2, with NEON or with neither. Bit i stands for byte i.
#pragma once
#include "support/simd.hpp"
#include "text/utf8.hpp"

#ifdef TOKKIT_X86
#include <immintrin.h>
#elif defined(TOKKIT_NEON)
#include <arm_neon.h>
#endif

namespace tokkit {

using Mask = std::uint64_t;

// The lowest `count` bits, or all of them.
inline Mask low_bits(std::size_t count) { return count >= 64 ? ~Mask{0} : (Mask{1} << count) - 1; }

struct Portable {
  // The bytes that lie from `first` to `last` once the bits of `fold` are set. Not all 256 may.
  static Mask between(const Byte* at, Byte first, Byte last, Byte fold = 0) {
    Byte hits[64];
    for (int i = 0; i < 64; ++i) hits[i] = Byte((at[i] | fold) - first) <= Byte(last - first);
    Mask found = 0;
    for (int i = 0; i < 64; i += 8) found |= (load<Mask>(hits + i) * 0x0102040810204080 >> 56) << i;
    return found;
  }
};

#ifdef TOKKIT_X86
struct Vectors {
  TOKKIT_AVX2 static Mask between(const Byte* at, Byte first, Byte last, Byte fold = 0) {
    Mask found = 0;
    for (int half = 0; half < 64; half += 32) {
      __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at + half));
      bytes = _mm256_or_si256(bytes, _mm256_set1_epi8(fold));
      const __m256i hits =
          first == last ? _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(first))
                        : _mm256_cmpgt_epi8(_mm256_set1_epi8(last - first - 127),
                                            _mm256_add_epi8(bytes, _mm256_set1_epi8(128 - first)));
      found |= Mask{static_cast<std::uint32_t>(_mm256_movemask_epi8(hits))} << half;
    }
    return found;
  }
};
#elif defined(TOKKIT_NEON)
struct Vectors {
  static Mask between(const Byte* at, Byte first, Byte last, Byte fold = 0) {
    // Each hit keeps its own bit of a byte, and three rounds of adding pairs gather eight of them.
    const uint8x16_t bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    const auto hits = [&](int offset) {
      const uint8x16_t bytes = vld1q_u8(at + offset) | vdupq_n_u8(fold);
      return vcleq_u8(bytes - vdupq_n_u8(first), vdupq_n_u8(last - first)) & bits;
    };
    const uint8x16_t fours = vpaddq_u8(vpaddq_u8(hits(0), hits(16)), vpaddq_u8(hits(32), hits(48)));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
  }
};
#endif

#ifdef TOKKIT_VECTORS
template <class Work>
TOKKIT_VECTORS __attribute__((flatten)) void run_with_vectors(Work& work) {
  work(Vectors{});
}
#endif

// Calls `work` with Vectors, compiled as a whole for their instructions, or else with Portable.
template <class Work>
void with_masks(Work work) {
#ifdef TOKKIT_VECTORS
  if (use_vectors()) return run_with_vectors(work);
#endif
  work(Portable{});
}

}  // namespace tokkit
