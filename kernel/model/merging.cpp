#include "model/merging.hpp"

#include <limits>
#include <numeric>
#include <queue>
#include <stdexcept>

#include "support/simd.hpp"

namespace tokkit {
namespace {

constexpr std::size_t kLanes = 8;

// `count` is a multiple of kLanes.
TOKKIT_INLINE Candidate least_of(const Candidate* candidates, std::size_t count) {
  Candidate least = kNoCandidate;
  for (std::size_t at = 0; at < count / kLanes * kLanes; ++at)
    least = std::min(least, candidates[at]);
  return least;
}

#ifdef TOKKIT_X86
TOKKIT_AVX2 Candidate least_of_avx2(const Candidate* candidates, std::size_t count) {
  return least_of(candidates, count);
}
#endif

TOKKIT_INLINE Candidate least_of_eight(const Candidate* c) {
  using std::min;
  return min(min(min(c[0], c[1]), min(c[2], c[3])), min(min(c[4], c[5]), min(c[6], c[7])));
}

TOKKIT_INLINE Candidate next_merge(const Candidate* candidates, std::size_t count) {
  // A vector load would stall on the stores just made, so a few are quicker one by one.
  if (count <= 8) return least_of_eight(candidates);
  if (count <= 16) return std::min(least_of_eight(candidates), least_of_eight(candidates + 8));
#ifdef TOKKIT_X86
  if (use_avx2()) return least_of_avx2(candidates, count);
#endif
  return least_of(candidates, count);
}

}  // namespace

MergeTable::MergeTable(std::span<const Merge> merges) {
  const int bucket_bits = static_cast<int>(std::bit_width(merges.size() / 4 + 1));
  bucket_shift_ = 64 - bucket_bits;
  seeds_.resize(std::size_t{1} << bucket_bits);
  for (std::size_t size = merges.size() * 5 / 4 + 16; slots_.resize(size), !place(merges);
       size *= 2) {
    if (size > 16 * merges.size() + 1024) throw std::invalid_argument("a pair is given twice");
  }

  for (const Merge& merge : merges) first_id_ = std::min({first_id_, merge.left, merge.right});
  low_rules_.resize(LowPairs::kIds * LowPairs::kIds);
  std::ranges::fill(low_rules_, LowPairs::Rule{kNoRank, kNoId});
  const LowPairs low = low_pairs();
  for (const auto [left, right, rank, merged] : merges) {
    if ((low.index_of(left) | low.index_of(right)) < LowPairs::kIds) {
      low_rules_[low.slot_of(left, right)] = {rank, merged};
    }
  }
}

bool MergeTable::place(std::span<const Merge> merges) {
  const auto bucket_of = [&](const Merge& m) {
    return PairIndex::hash_of(m.left, m.right) >> bucket_shift_;
  };
  std::vector<std::uint32_t> starts(seeds_.size() + 1);
  for (const Merge& merge : merges) ++starts[bucket_of(merge)];
  const std::uint32_t largest = *std::max_element(starts.begin(), starts.end());
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Merge> sorted(merges.size());
  for (const Merge& merge : merges) sorted[--starts[bucket_of(merge)]] = merge;

  std::fill(slots_.begin(), slots_.end(), Merge{kNoId, kNoId, kNoRank, kNoId});
  std::vector<bool> taken(slots_.size());
  const auto try_seed = [&](std::span<const Merge> members, std::uint16_t seed) {
    const auto slot = [&](const Merge& m) {
      return finder().slot_of(PairIndex::hash_of(m.left, m.right), seed);
    };
    std::size_t placed = 0;
    while (placed < members.size() && !taken[slot(members[placed])]) {
      taken[slot(members[placed++])] = true;
    }
    for (const Merge& merge : members.first(placed)) {
      placed == members.size() ? void(slots_[slot(merge)] = merge)
                               : void(taken[slot(merge)] = false);
    }
    return placed == members.size();
  };
  for (std::uint32_t size = largest; size; --size) {
    for (std::size_t bucket = 0; bucket < seeds_.size(); ++bucket) {
      if (starts[bucket + 1] - starts[bucket] != size) continue;
      for (seeds_[bucket] = 0; !try_seed({&sorted[starts[bucket]], size}, seeds_[bucket]);) {
        if (++seeds_[bucket] == 0) return false;
      }
    }
  }
  return true;
}

Merged* MergeTable::merge_short(std::span<const Id> symbols, std::uint32_t offset,
                                Merged* out) const {
  // Symbol i lies at i + 1, between two that merge with nothing.
  const std::uint32_t size = static_cast<std::uint32_t>(symbols.size());
  const PairIndex find = finder();
  Id ids[kShort + 2], merged[kShort + 2];
  Candidate candidates[kShort + 2 + kLanes];
  Byte preceding[kShort + 2], following[kShort + 2];
  const auto consider = [&](std::uint32_t at, Id left, Id right) {
    const Merge merge = find(left, right);
    candidates[at] = merge.rank << 8 | at;
    merged[at] = merge.merged;
  };
  ids[0] = ids[size + 1] = kNoId;
  for (std::uint32_t at = 1; at <= size; ++at) {
    ids[at] = symbols[at - 1];
    preceding[at] = static_cast<Byte>(at - 1), following[at] = static_cast<Byte>(at + 1);
    if (at < size) consider(at, symbols[at - 1], symbols[at]);
  }
  std::fill_n(candidates + size, kLanes + 1, kNoCandidate);
  const std::size_t count = (size + kLanes - 2) / kLanes * kLanes;

  for (Candidate best; (best = next_merge(candidates + 1, count)) < kNoCandidate;) {
    const Byte at = static_cast<Byte>(best), gone = following[at];
    const Byte before = preceding[at], after = following[gone];
    const Id id = ids[at] = merged[at];
    following[at] = after, preceding[after] = at;
    candidates[gone] = kNoCandidate;
    consider(before, ids[before], id);
    consider(at, id, ids[after]);
  }
  for (std::uint32_t at = 1; at <= size; at = following[at]) {
    *out++ = {ids[at], offset + following[at] - 1};
  }
  return out;
}

Merged* MergeTable::merge_by_heap(std::span<const Id> symbols, std::uint32_t offset, Merged* out,
                                  Pace& pace) const {
  struct Node {
    Id id;
    std::uint32_t preceding, following;
  };
  const std::uint32_t size = static_cast<std::uint32_t>(symbols.size());
  std::vector<Node> nodes(size + 2, {kNoId, 0, 0});
  for (std::uint32_t at = 1; at <= size; ++at) nodes[at] = {symbols[at - 1], at - 1, at + 1};
  std::priority_queue<std::uint64_t, std::vector<std::uint64_t>, std::greater<>> queue;
  const auto merge_at = [&](std::uint32_t at) {
    return finder()(nodes[at].id, nodes[nodes[at].following].id);
  };
  const auto consider = [&](std::uint32_t at) {
    const std::uint64_t rank = merge_at(at).rank;
    if (rank != kNoRank) queue.push(rank << 32 | at);
    pace.step(8);
  };
  for (std::uint32_t at = 1; at < size; ++at) consider(at);
  while (!queue.empty()) {
    const std::uint64_t best = queue.top();
    queue.pop();
    const auto at = static_cast<std::uint32_t>(best);
    const Merge merge = merge_at(at);
    if (merge.rank != best >> 32) continue;  // one of the two has been merged since
    Node& gone = nodes[nodes[at].following];
    nodes[at] = {merge.merged, nodes[at].preceding, gone.following};
    nodes[gone.following].preceding = at;
    gone.id = kNoId;
    consider(nodes[at].preceding);
    consider(at);
  }
  for (std::uint32_t at = 1; at <= size; at = nodes[at].following) {
    *out++ = {nodes[at].id, offset + nodes[at].following - 1};
  }
  return out;
}

// A row of tokens is a word's encoding exactly if each two neighbours are the encoding of their own
// text. So the word is merged a window at a time, each window starting at the last token kept from
// the one before. If that token comes out the same, the two rows fit; if not, the window doubles.
std::vector<bool> MergeTable::merge_long(const ReadSymbols& read, Array<Id>& ids,
                                         Pace& pace) const {
  std::vector<bool> is_end{true};
  std::uint32_t covered = 0;
  const auto drop_after = [&](std::size_t position) {
    for (; covered > position; ids.resize(ids.size() - 1)) {
      for (is_end[covered] = false; !is_end[covered];) --covered;
    }
  };
  Array<Merged> room;
  for (std::size_t window = kShort / 2;; pace.step(window)) {
    const std::uint32_t seam = covered;
    if (seam) drop_after(seam - 1);
    const std::uint32_t start = covered;
    const std::span<const Id> part = read(start, window);
    const std::size_t end = start + part.size();
    if (end >= std::numeric_limits<std::uint32_t>::max() - 2) {
      throw std::overflow_error("A word is limited to 2**32 symbols.");
    }
    if (is_end.size() <= end) is_end.resize(2 * end);
    Merged* const first = room.room(part.size());
    const std::span tokens(first, part.size() <= kShort ? merge_short(part, start, first)
                                                        : merge_by_heap(part, start, first, pace));
    if (start && first->end != seam) {
      window *= 2;
      drop_after(start - std::min<std::size_t>(start, window / 4));
      continue;
    }
    // The tokens near the window's end may be cut short by it.
    const bool is_last = part.size() < window;
    const std::size_t sure = is_last ? end : end - window / 8;
    std::uint32_t last_start = start;
    for (const Merged token : tokens) {
      if (token.end > sure && covered > start) break;
      ids.push(token.id);
      last_start = std::exchange(covered, token.end);
      is_end[covered] = true;
    }
    if (is_last) return is_end;
    if (last_start < start + window / 4) window *= 2;
  }
}

std::vector<Merge> concatenations(const PieceIndex& index, std::span<const std::uint32_t> ranks,
                                  CharIds& chars) {
  const Pieces& pieces = index.pieces();
  std::vector<bool> has_size;
  for (Id id = 0; id < pieces.size(); ++id) {
    has_size.resize(std::max(has_size.size(), pieces[id].size() + 1));
    has_size[pieces[id].size()] = true;
  }
  Id spare = pieces.size();
  const auto is_char = [](std::string_view text) { return text.size() == char_size(text[0]); };
  const auto id_of = [&](std::string_view half) {
    if (!is_char(half)) return index.find(half);
    const char32_t point = char_at(bytes_of(half));
    if (chars[point] == kNoId) chars.set(point, spare++);
    return chars[point];
  };
  std::vector<Merge> merges;
  for (Id id = 0; id < pieces.size(); ++id) {
    const std::string_view piece = pieces[id];
    for (std::size_t at = 1; at < piece.size(); ++at) {
      if (is_continuation(piece[at])) continue;
      const std::string_view left = piece.substr(0, at), right = piece.substr(at);
      // Sizes rule out most cuts of a very long piece, without hashing it each time.
      if (!(is_char(left) || has_size[at]) || !(is_char(right) || has_size[right.size()])) continue;
      const Id left_id = id_of(left), right_id = left_id == kNoId ? kNoId : id_of(right);
      if (right_id != kNoId) merges.push_back({left_id, right_id, ranks[id], id});
    }
  }
  return merges;
}

}  // namespace tokkit
