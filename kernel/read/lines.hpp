// Blocks of a corpus, each of whole lines that end in a line feed.
#pragma once
#include <optional>
#include <string_view>

#include "support/array.hpp"
#include "text/utf8.hpp"

namespace tokkit {

// Ends each of several texts that may hold line feeds. UTF-8 never has it.
constexpr Byte kTextEnd = 0xFF;

// The number of line feeds, or nothing if `data` is not valid UTF-8.
std::optional<std::size_t> count_lines(std::string_view data);

// Appends the string under the key `field` of each line's JSON object, and kTextEnd after it.
// False if any line is at all unusual: what to make of it is for the reader in Python to say.
bool json_texts(std::string_view lines, std::string_view field, Array<Byte>& texts);

}  // namespace tokkit
