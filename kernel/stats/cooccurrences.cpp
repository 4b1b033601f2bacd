#include "stats/cooccurrences.hpp"

#include <algorithm>

#include "train/pair_map.hpp"

namespace tokkit::stats {

std::optional<Cooccurrences> count_pairs(std::span<const std::int32_t> words,
                                         std::span<const std::int64_t> starts, std::size_t window,
                                         std::uint32_t most_pairs, Pace pace) {
  Cooccurrences found;
  train::PairMap numbers;  // of each pair in `found`, from 1
  for (std::size_t text = 0; text + 1 < starts.size(); ++text) {
    const std::size_t start = starts[text], end = starts[text + 1];
    for (std::size_t at = start; at < end; ++at) {
      const std::size_t reach = std::min(window, at - start);
      for (std::size_t distance = 1; distance <= reach; ++distance) {
        const auto [low, high] = std::minmax(words[at], words[at - distance]);
        std::uint32_t& number = numbers(low, high);
        if (number == 0) {
          if (found.counts.size() == most_pairs) return std::nullopt;
          found.pairs.push(low);
          found.pairs.push(high);
          found.counts.push(0);
          number = static_cast<std::uint32_t>(found.counts.size());
        }
        found.counts[number - 1] += (low == high ? 2.0 : 1.0) / distance;
      }
      pace.step(reach);
    }
  }
  return found;
}

}  // namespace tokkit::stats
