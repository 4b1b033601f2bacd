// UTF-8 that is known to be valid.
#pragma once
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

namespace tokkit {

static_assert(std::endian::native == std::endian::little, "words are loaded as integers");

using Byte = std::uint8_t;

template <class T>
T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

inline const Byte* bytes_of(std::string_view text) {
  return reinterpret_cast<const Byte*>(text.data());
}

inline bool is_continuation(Byte byte) { return (byte & 0xC0) == 0x80; }

inline std::size_t char_size(Byte lead) {
  return 1 + (lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0);
}

inline std::size_t encoded_size(char32_t point) {
  return 1 + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
}

// Reads one character and moves past it.
inline char32_t next_char(const Byte*& at) {
  const char32_t lead = *at++;
  if (lead < 0x80) return lead;
  const char32_t two = (lead << 6) + *at++;
  if (lead < 0xE0) return two - 0x3080;
  const char32_t three = (two << 6) + *at++;
  if (lead < 0xF0) return three - 0xE2080;
  return (three << 6) + *at++ - 0x3C82080;
}

inline char32_t char_at(const Byte* at) { return next_char(at); }

inline const Byte* previous_char(const Byte* at) {
  while (is_continuation(*--at)) {
  }
  return at;
}

// Writes one character and returns its end.
inline Byte* put_char(Byte* out, char32_t point) {
  if (point < 0x80) {
    *out++ = static_cast<Byte>(point);
    return out;
  }
  if (point < 0x800) {
    *out++ = static_cast<Byte>(0xC0 | point >> 6);
  } else {
    if (point < 0x10000) {
      *out++ = static_cast<Byte>(0xE0 | point >> 12);
    } else {
      *out++ = static_cast<Byte>(0xF0 | point >> 18);
      *out++ = static_cast<Byte>(0x80 | (point >> 12 & 0x3F));
    }
    *out++ = static_cast<Byte>(0x80 | (point >> 6 & 0x3F));
  }
  *out++ = static_cast<Byte>(0x80 | (point & 0x3F));
  return out;
}

inline std::string to_utf8(char32_t point) {
  Byte bytes[4];
  return {bytes, put_char(bytes, point)};
}

inline std::size_t count_chars(std::string_view text) {
  std::size_t count = 0;
  for (const char byte : text) count += !is_continuation(static_cast<Byte>(byte));
  return count;
}

// Unicode's White_Space, the same in every version since 6.3.
inline bool is_whitespace(char32_t c) {
  if (c < 0x1680) return c == ' ' || (c >= 9 && c <= 13) || c == 0x85 || c == 0xA0;
  return c == 0x1680 || (c >= 0x2000 && c <= 0x200A) || c == 0x2028 || c == 0x2029 || c == 0x202F ||
         c == 0x205F || c == 0x3000;
}

}  // namespace tokkit
