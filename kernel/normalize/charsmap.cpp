#include "normalize/charsmap.hpp"

namespace tokkit {
namespace {

// Whether one well-formed character starts at `at`. The text ends with a NUL.
bool is_character(const Byte* at) {
  if (is_continuation(*at) || *at > 0xF4) return false;
  for (std::size_t next = 1; next < char_size(*at); ++next) {
    if (!is_continuation(at[next])) return false;
  }
  const char32_t point = char_at(at);
  return encoded_size(point) == char_size(*at) && point < kCodePoints && point - 0xD800 >= 0x800;
}

}  // namespace

Charsmap::Charsmap(std::string_view data) {
  if (!data.empty()) {
    const std::size_t size = data.size() < 4 ? 0 : load<std::uint32_t>(data.data());
    if (size < 4 || size > data.size() - 4) throw std::invalid_argument("damaged charsmap");
    units_.resize(size / 4);
    std::memcpy(units_.data(), data.data() + 4, size / 4 * 4);
    root_ = offset(units_[0]);
    strings_ = data.substr(4 + size);
  }
  starts_text_.resize(strings_.size() + 1);
  for (std::size_t at = strings_.size(); at--;) {
    const Byte* start = bytes_of(strings_) + at;
    starts_text_[at] = !*start || (is_character(start) && starts_text_[at + char_size(*start)]);
  }
  for (Byte first = 0; first < 0x80; ++first) {
    std::uint32_t node = root_;
    const std::uint32_t unit = step(node, first);
    is_inert_[first] = !(unit & kEndsKey);
    for (Byte second = 0; unit && second < 0x80; ++second) {
      if (std::uint32_t next = node; step(next, second)) is_inert_[first] = false;
    }
  }
}

}  // namespace tokkit
