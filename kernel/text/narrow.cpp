#include "text/narrow.hpp"

#ifdef TOKKIT_VECTORS
#include <array>

#include "text/byte_masks.hpp"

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

#ifdef TOKKIT_X86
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

TOKKIT_AVX2 TOKKIT_INLINE Byte* narrow_sixteen(const std::uint16_t* at, Byte* out,
                                               bool& has_surrogate) {
  const __m256i units = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(at));
  const __m128i low = _mm256_castsi256_si128(units), high = _mm256_extracti128_si256(units, 1);
  if (!_mm256_testz_si256(units, _mm256_set1_epi16(~0x7F))) {
    return narrow_eight(high, narrow_eight(low, out, has_surrogate), has_surrogate);
  }
  _mm_storeu_si128(reinterpret_cast<__m128i*>(out), _mm_packus_epi16(low, high));
  return out + 16;
}
#else
TOKKIT_INLINE Byte* narrow_four(const std::uint16_t* at, Byte* out, bool& has_surrogate) {
  const uint32x4_t points = vmovl_u16(vld1_u16(at)), bits = {1, 2, 4, 8};
  const uint32x4_t two = vcgtq_u32(points, vdupq_n_u32(0x7F));
  const uint32x4_t three = vcgtq_u32(points, vdupq_n_u32(0x7FF));
  const uint32x4_t longer = (0xE0 | points >> 12) |
                            (0x8000 | (~three & 0x4000) | (points << 2 & 0x3F00)) |
                            (0x800000 | (points << 16 & 0x3F0000));
  const uint8x16_t lanes = vreinterpretq_u8_u32(vbslq_u32(two, longer, points << 16));
  has_surrogate |= vminvq_u32((points & 0xF800) ^ 0xD800) == 0;
  const unsigned index = vaddvq_u32((two & bits) | (three & bits << 4));
  vst1q_u8(out, vqtbl1q_u8(lanes, vld1q_u8(kShuffles[index].data())));
  return out + 4 + std::popcount(index);
}

TOKKIT_INLINE Byte* narrow_sixteen(const std::uint16_t* at, Byte* out, bool& has_surrogate) {
  const uint16x8_t low = vld1q_u16(at), high = vld1q_u16(at + 8);
  if (vmaxvq_u16(low | high) > 0x7F) {
    for (int part = 0; part < 16; part += 4) out = narrow_four(at + part, out, has_surrogate);
    return out;
  }
  vst1q_u8(out, vcombine_u8(vmovn_u16(low), vmovn_u16(high)));
  return out + 16;
}
#endif

TOKKIT_VECTORS Byte* narrow(const std::uint16_t* at, const std::uint16_t* end, Byte* out) {
  bool has_surrogate = false;
  std::uint16_t last[16] = {};
  const std::size_t rest = (end - at) % 16;
  std::memcpy(last, end - rest, rest * sizeof *at);
  for (std::size_t blocks = (end - at) / 16 + 1; blocks--; at += blocks ? 16 : 0) {
    out = narrow_sixteen(blocks ? at : last, out, has_surrogate);
  }
  return has_surrogate ? nullptr : out - (16 - rest);
}

}  // namespace

Byte* narrow_with_vectors(const std::uint16_t* at, const std::uint16_t* end, Byte* out) {
  return narrow(at, end, out);
}

}  // namespace tokkit
#endif
