// How often two words stand near each other. Python twin: count_pairs in stats/glove.py.
#pragma once
#include <cstdint>
#include <optional>
#include <span>

#include "support/array.hpp"
#include "support/pace.hpp"

namespace tokkit::stats {

// Each pair of words once, in the order in which they first meet.
struct Cooccurrences {
  Array<std::uint32_t> pairs;  // two words for each count, the lower first
  Array<double> counts;
};

// Two words of one text that are d <= window apart add 1/d. Text t is words[starts[t]:starts[t+1]],
// and no word is negative. Stops, with nothing, at the first pair past `most_pairs`.
std::optional<Cooccurrences> count_pairs(std::span<const std::int32_t> words,
                                         std::span<const std::int64_t> starts, std::size_t window,
                                         std::uint32_t most_pairs, Pace pace);

}  // namespace tokkit::stats
