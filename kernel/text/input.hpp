// A caller's string, read where it lies.
#pragma once
#include <span>
#include <vector>

#include "text/scratch.hpp"

namespace tokkit {

// Valid UTF-8, or code points of one width, as Python stores them.
struct Input {
  enum class Width : std::uint8_t { kUtf8, kOne, kTwo, kFour };
  const void* data;
  std::size_t length;
  Width width;
  // For the parts of one text, as engine/cuts.py defines them: all but the first start with a
  // character whose ids are dropped, and all but the last go on.
  bool has_lead_in = false, goes_on = false;

  Input slice(std::size_t begin, std::size_t end) const {
    const int shift = (width >= Width::kTwo) + (width == Width::kFour);
    return {static_cast<const Byte*>(data) + (begin << shift), end - begin, width};
  }
};

// `input` as UTF-8 in `buffer`, with spans if `aligned`.
// A lone surrogate throws std::invalid_argument.
Text read_input(const Input& input, bool aligned, Buffer& buffer, Pace& pace);

// Cuts a batch into runs of texts, each a fair task for a thread.
// Run i is from result[i] up to result[i + 1].
std::vector<std::size_t> share_out(std::span<const Input> inputs);

}  // namespace tokkit
