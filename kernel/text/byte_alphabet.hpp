// GPT-2's printable stand-in for each byte. Python twin: stages/byte_pieces.py.
#pragma once
#include <array>
#include <optional>
#include <string>

#include "support/pace.hpp"
#include "text/text.hpp"

namespace tokkit {

inline constexpr auto kByteAlphabet = [] {
  std::array<char32_t, 256> alphabet{};
  char32_t moved = 256;
  for (char32_t byte = 0; byte < 256; ++byte) {
    const bool kept = (byte >= 33 && byte <= 126) || (byte >= 161 && byte != 173);
    alphabet[byte] = kept ? byte : moved++;
  }
  return alphabet;
}();

inline void spell_bytes(Text text, Buffer& out, Pace& pace) {
  if (!out.aligned) {
    Byte* end = out.bytes.room(2 * text.size);
    for (const Byte byte : std::span(text.data, text.size)) {
      const unsigned point = kByteAlphabet[byte], is_wide = point >= 0x80;
      end[0] = static_cast<Byte>(point + (-is_wide & ((0xC0 | point >> 6) - point)));
      end[1] = 0x80 | (point & 0x3F);
      end += 1 + is_wide;
    }
    out.bytes.end_at(end);
    return pace.step(text.size);
  }
  for (std::size_t at = 0; at < text.size; ++at) {
    out.append(kByteAlphabet[text.data[at]], text.span_at(at));
    pace.step(1);
  }
}

// The bytes that `piece` spells, if it is in the alphabet.
inline std::optional<std::string> spelled_bytes(std::string_view piece) {
  static constexpr auto kByteOf = [] {
    std::array<short, 324> bytes{};
    bytes.fill(-1);
    for (short byte = 0; byte < 256; ++byte) bytes[kByteAlphabet[byte]] = byte;
    return bytes;
  }();
  std::string bytes;
  for (const Byte *at = bytes_of(piece), *end = at + piece.size(); at < end;) {
    const char32_t point = next_char(at);
    if (point >= kByteOf.size() || kByteOf[point] < 0) return std::nullopt;
    bytes += static_cast<char>(kByteOf[point]);
  }
  return bytes;
}

}  // namespace tokkit
