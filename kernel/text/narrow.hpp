// Two-byte code points to UTF-8, with vector instructions. The portable loop is in input.cpp.
#pragma once
#include "support/simd.hpp"
#include "text/utf8.hpp"

#ifdef TOKKIT_VECTORS
namespace tokkit {

// Returns the end of what it wrote, or null for a surrogate. It may write 64 bytes more.
Byte* narrow_with_vectors(const std::uint16_t* at, const std::uint16_t* end, Byte* out);

}  // namespace tokkit
#endif
