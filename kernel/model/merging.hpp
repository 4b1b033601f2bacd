// The loop that every kind of BPE shares. Python twin: stages/merging.py.
#pragma once
#include <functional>
#include <span>
#include <vector>

#include "model/pieces.hpp"
#include "text/scratch.hpp"

namespace tokkit {

struct Merge {
  Id left, right;
  std::uint32_t rank;
  Id merged;
};

inline constexpr std::uint32_t kNoRank = (1 << 24) - 1;

// A rank above a position in a short word, so the least is the next merge.
using Candidate = std::uint32_t;
inline constexpr Candidate kNoCandidate = kNoRank << 8;

// A token, and the index after the last symbol that it was made from.
struct Merged {
  Id id;
  std::uint32_t end;
};

// Immutable, so threads may share one.
class MergeTable {
 public:
  // No pair is given twice. Ranks are below kNoRank, and may be equal.
  explicit MergeTable(std::span<const Merge> merges);

  // Joins neighbours until none can be, lowest rank first and leftmost on a tie, in linear time.
  // Calls `visit(merged)` for each token. A symbol that is in no merge, such as kNoId, stays.
  // `symbols(first, count)` returns a span of that many, or of fewer where the word ends.
  template <class Symbols, class Visit>
  void apply(Symbols& symbols, Pace& pace, Visit visit) const {
    if (const std::span<const Id> few = symbols(0, kShort + 1); few.size() <= kShort) {
      Merged tokens[kShort];
      for (const Merged token : std::span(tokens, merge_short(few, 0, tokens))) visit(token);
    } else {
      Array<Id> ids;
      const std::vector<bool> is_end = merge_long(std::ref(symbols), ids, pace);
      for (std::uint32_t end = 1, index = 0; index < ids.size(); ++end) {
        if (is_end[end]) visit(Merged{ids[index++], end});
      }
    }
  }

  template <class Symbols>
  void append_ids(Symbols& symbols, Array<Id>& ids, Pace& pace) const {
    if (symbols(0, kShort + 1).size() > kShort)
      return void(merge_long(std::ref(symbols), ids, pace));
    apply(symbols, pace, [&](Merged token) { ids.push(token.id); });
  }

  // As `symbols` above, so that a long word's need not all be in memory.
  using ReadSymbols = std::function<std::span<const Id>(std::size_t first, std::size_t count)>;
  // Appends the ids, and returns whether a token ends at each place among the symbols.
  std::vector<bool> merge_long(const ReadSymbols& read, Array<Id>& ids, Pace& pace) const;

  // In no order, and among them free slots, with kNoId and kNoRank.
  std::span<const Merge> all() const { return slots_; }

  static constexpr std::size_t kShort = 254;

  // A perfect hash: each bucket has a seed that sends its pairs to free slots. A lookup has no
  // branch to mispredict, though about half of them find nothing. A hot loop keeps its own copy.
  struct PairIndex {
    static std::uint64_t hash_of(Id left, Id right) {
      return (std::uint64_t{left} << 32 | right) * 0x9E3779B97F4A7C15;
    }
    std::size_t slot_of(std::uint64_t hash, std::uint16_t seed) const {
      return ((hash ^ seed) * 0xD6E8FEB86659FD93 >> 32) * size >> 32;
    }
    // The one slot in which the pair may lie.
    const Merge* locate(Id left, Id right) const {
      const std::uint64_t hash = hash_of(left, right);
      return slots + slot_of(hash, seeds[hash >> bucket_shift]);
    }
    // The rank is kNoRank if the two do not merge.
    Merge operator()(Id left, Id right) const { return read(locate(left, right), left, right); }
    static Merge read(const Merge* slot, Id left, Id right) {
      Merge merge = *slot;
      merge.rank |= -std::uint32_t{((merge.left ^ left) | (merge.right ^ right)) != 0} & kNoRank;
      return merge;
    }

    const Merge* slots;
    const std::uint16_t* seeds;
    std::size_t size;
    int bucket_shift;
  };
  PairIndex finder() const { return {slots_.data(), seeds_.data(), slots_.size(), bucket_shift_}; }

  // The merges among the lowest ids, which in a byte-level vocabulary are the bytes. Every word
  // starts with such pairs, and a plain table of them stays in the CPU's cache.
  struct LowPairs {
    static constexpr Id kIds = 256;
    struct Rule {
      std::uint32_t rank;
      Id merged;
    };
    // kIds or more unless `id` is among them.
    Id index_of(Id id) const { return id - first; }
    std::size_t slot_of(Id left, Id right) const {
      return index_of(left) % kIds * kIds + index_of(right) % kIds;
    }

    const Rule* rules;
    Id first;
  };
  LowPairs low_pairs() const { return {low_rules_.data(), first_id_}; }

 private:
  bool place(std::span<const Merge> merges);

  // Each writes tokens to `out`, with `offset` added to their ends, and returns where it stopped.
  Merged* merge_short(std::span<const Id> symbols, std::uint32_t offset, Merged* out) const;
  Merged* merge_by_heap(std::span<const Id> symbols, std::uint32_t offset, Merged* out,
                        Pace& pace) const;

  Array<Merge> slots_;
  std::vector<std::uint16_t> seeds_;
  int bucket_shift_;
  Array<LowPairs::Rule> low_rules_;
  Id first_id_ = kNoId;
};

// The merges of a model that joins any two neighbours whose concatenation is a piece, ranked by
// `ranks[id]`. A character that is only a half gets an id past the vocabulary, in `chars`.
std::vector<Merge> concatenations(const PieceIndex& index, std::span<const std::uint32_t> ranks,
                                  CharIds& chars);

}  // namespace tokkit
