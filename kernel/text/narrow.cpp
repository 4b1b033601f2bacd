#include "text/narrow.hpp"

#ifdef TOKKIT_X86
#include <immintrin.h>

#include <array>

namespace tokkit {
namespace {

// How to pack four characters, each in a lane of four bytes. The index has a bit for each one of
// over one byte and, above those, for each one of over two.
constexpr auto kShuffles = [] {
  std::array<std::array<Byte, 16>, 256> shuffles{};
  for (int index = 0; index < 256; ++index) {
    for (int lane = 0, size = 0; lane < 4; ++lane) {
      const int bytes = 1 + (index >> lane & 1) + (index >> (lane + 4) & 1);
      for (int byte = 3 - bytes; byte < 3; ++byte) shuffles[index][size++] = Byte(4 * lane + byte);
    }
  }
  return shuffles;
}();

TOKKIT_AVX2 TOKKIT_INLINE Byte* pack_four(__m128i lanes, unsigned index, Byte* out) {
  const __m128i shuffle = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&kShuffles[index]));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(out), _mm_shuffle_epi8(lanes, shuffle));
  return out + 4 + std::popcount(index);
}

TOKKIT_AVX2 TOKKIT_INLINE Byte* narrow_eight(__m128i units, Byte* out, bool& has_surrogate) {
  using Lanes = std::int32_t __attribute__((vector_size(32)));
  const Lanes points = Lanes(_mm256_cvtepu16_epi32(units));
  const Lanes two = points > 0x7F, three = points > 0x7FF;
  const Lanes longer = (0xE0 | points >> 12) |
                       (0x8000 | (~three & 0x4000) | (points << 2 & 0x3F00)) |
                       (0x800000 | (points << 16 & 0x3F0000));
  const __m256i lanes = __m256i(two ? longer : points << 16);
  has_surrogate |= _mm256_movemask_ps(__m256((points & 0xF800) == 0xD800));
  const unsigned twos = _mm256_movemask_ps(__m256(two)), threes = _mm256_movemask_ps(__m256(three));
  out = pack_four(_mm256_castsi256_si128(lanes), (twos & 15) | (threes & 15) << 4, out);
  return pack_four(_mm256_extracti128_si256(lanes, 1), twos >> 4 | (threes & 0xF0), out);
}

TOKKIT_AVX2 Byte* narrow(const std::uint16_t* at, const std::uint16_t* end, Byte* out) {
  bool has_surrogate = false;
  std::uint16_t last[16] = {};
  const std::size_t rest = (end - at) % 16;
  std::memcpy(last, end - rest, rest * sizeof *at);
  for (std::size_t blocks = (end - at) / 16 + 1; blocks--; at += blocks ? 16 : 0) {
    const __m256i units = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(blocks ? at : last));
    const __m128i low = _mm256_castsi256_si128(units), high = _mm256_extracti128_si256(units, 1);
    if (_mm256_testz_si256(units, _mm256_set1_epi16(~0x7F))) {
      _mm_storeu_si128(reinterpret_cast<__m128i*>(out), _mm_packus_epi16(low, high));
      out += 16;
    } else {
      out = narrow_eight(high, narrow_eight(low, out, has_surrogate), has_surrogate);
    }
  }
  return has_surrogate ? nullptr : out - (16 - rest);
}

}  // namespace

Byte* narrow_avx2(const std::uint16_t* at, const std::uint16_t* end, Byte* out) {
  return narrow(at, end, out);
}

}  // namespace tokkit
#endif
