#include "text/input.hpp"

#include <limits>
#include <stdexcept>

#include "text/narrow.hpp"

namespace tokkit {
namespace {

[[noreturn]] void refuse_surrogate() { throw std::invalid_argument("lone surrogate"); }

template <class Unit>
Byte* transcode(const Unit* at, const Unit* end, Byte* out) {
#ifdef TOKKIT_VECTORS
  if constexpr (sizeof(Unit) == 2) {
    if (use_vectors()) {
      if (!(out = narrow_with_vectors(at, end, out))) refuse_surrogate();
      return out;
    }
  }
#endif
  while (at < end) {
    if (end - at >= 16) {
      Unit all = 0;
      for (int i = 0; i < 16; ++i) all |= at[i];
      if (all < 0x80) {
        Byte narrow[16];
        for (int i = 0; i < 16; ++i) narrow[i] = static_cast<Byte>(at[i]);
        std::memcpy(out, narrow, 16);
        at += 16, out += 16;
        continue;
      }
    }
    for (const Unit* stop = at + std::min<std::ptrdiff_t>(end - at, 16); at < stop; ++at) {
      const char32_t point = *at;
      if (point - 0xD800 < 0x800) refuse_surrogate();
      out = put_char(out, point);
    }
  }
  return out;
}

template <class Unit>
void transcode(const Input& input, Array<Byte>& bytes, Pace& pace) {
  const Unit* units = static_cast<const Unit*>(input.data);
  for (std::size_t done = 0; done < input.length; done += Pace::kStride) {
    const std::size_t count = std::min(input.length - done, Pace::kStride);
    bytes.end_at(transcode(units + done, units + done + count, bytes.room(4 * count + kPadding)));
    pace.step(count);
  }
}

void number_characters(const Input& input, Buffer& buffer) {
  if (input.length >= std::numeric_limits<std::uint32_t>::max()) {
    throw std::overflow_error("Offsets are limited to texts of under 2**32 characters.");
  }
  buffer.spans.resize(buffer.bytes.size());
  std::uint32_t seen = 0;
  for (std::size_t at = 0; at < buffer.bytes.size(); ++at) {
    seen += !is_continuation(buffer.bytes[at]);
    buffer.spans[at] = {seen - 1, seen};
  }
}

}  // namespace

Text read_input(const Input& input, bool aligned, Buffer& buffer, Pace& pace) {
  buffer.start(aligned);
  switch (input.width) {
    case Input::Width::kUtf8:
      buffer.bytes.append(static_cast<const Byte*>(input.data), input.length);
      break;
    case Input::Width::kOne:
      transcode<std::uint8_t>(input, buffer.bytes, pace);
      break;
    case Input::Width::kTwo:
      transcode<std::uint16_t>(input, buffer.bytes, pace);
      break;
    case Input::Width::kFour:
      transcode<std::uint32_t>(input, buffer.bytes, pace);
      break;
  }
  if (aligned) number_characters(input, buffer);
  Text text = buffer.text();
  text.at_start = true;
  return text;
}

std::vector<std::size_t> share_out(std::span<const Input> inputs) {
  // A task's ids should stay in the CPU's cache, and below the size that takes a huge page.
  constexpr std::size_t kTaskLength = 1 << 14, kCostOfAText = 16;
  std::vector<std::size_t> starts;
  std::size_t length = kTaskLength;
  for (std::size_t row = 0; row < inputs.size(); ++row) {
    if (length >= kTaskLength) starts.push_back(row), length = 0;
    length += inputs[row].length + kCostOfAText;
  }
  starts.push_back(inputs.size());
  return starts;
}

}  // namespace tokkit
