#include "model/lockstep.hpp"

#include <numeric>

#include "support/simd.hpp"

#ifdef TOKKIT_X86
#include <immintrin.h>
#endif

namespace tokkit {
namespace {

constexpr Id kGone = kNoId;

}  // namespace

template <class Least>
TOKKIT_INLINE void Lockstep::merge(Least least) {
  const std::size_t size = symbols_->size();
  const auto memory = scratch_.numbers.borrow();
  memory->resize(4 * size);
  Id* const ids = symbols_->data();
  std::uint32_t *const candidates = memory->data(), *const merged = candidates + size;
  std::uint32_t *const preceding = merged + size, *const following = preceding + size;
  const MergeTable::PairIndex find = merges_.finder();
  const auto consider = [&](std::size_t start, std::size_t at, Merge merge) {
    candidates[at] = merge.rank << 8 | static_cast<std::uint32_t>(at - start);
    merged[at] = merge.merged;
  };
  // Considers every pair of a word, unless it returns false.
  const MergeTable::LowPairs low = merges_.low_pairs();
  const auto consider_low = [&](std::size_t start, std::size_t length) {
    Id all = low.index_of(ids[start + 1]);
    if (all >= low.kIds) return false;
    for (std::size_t at = start + 1; at < start + length; ++at) {
      const auto rule = low.rules[low.slot_of(ids[at], ids[at + 1])];
      all |= low.index_of(ids[at + 1]);
      candidates[at] = rule.rank << 8 | static_cast<std::uint32_t>(at - start);
      merged[at] = rule.merged;
    }
    return all < low.kIds;
  };

  std::fill_n(candidates, size, kNoCandidate);
  std::iota(preceding, preceding + size, ~std::uint32_t{0});
  std::iota(following, following + size, std::uint32_t{1});
  Word active[kBlockWords];
  for (std::size_t index = 0; index < count_; ++index) {
    const auto [start, length] = active[index] = words_[index];
    if (consider_low(start, length)) continue;
    for (std::size_t at = start + 1; at < start + length; ++at)
      consider(start, at, find(ids[at], ids[at + 1]));
  }

  std::uint32_t chosen[kBlockWords];
  const Merge* slots[kBlockWords][2];
  for (std::size_t count = count_; count;) {
    std::size_t kept = 0;
    for (std::size_t index = 0; index < count; ++index) {
      const Word word = active[index];
      const Candidate best = least(candidates + word.start, word.size);
      active[kept] = word, chosen[kept] = word.start + (best & 0xFF);
      kept += best < kNoCandidate;
    }
    count = kept;
    for (std::size_t index = 0; index < count; ++index) {
      const std::uint32_t at = chosen[index], gone = following[at];
      const std::uint32_t before = preceding[at], after = following[gone];
      const Id id = ids[at] = merged[at];
      following[at] = after, preceding[after] = at;
      ids[gone] = kGone, candidates[gone] = kNoCandidate;
      prefetch(slots[index][0] = find.locate(ids[before], id));
      prefetch(slots[index][1] = find.locate(id, ids[after]));
    }
    // A pass of its own, so that the waits for the slots overlap.
    for (std::size_t index = 0; index < count; ++index) {
      const std::uint32_t start = active[index].start, at = chosen[index], before = preceding[at];
      consider(start, before, find.read(slots[index][0], ids[before], ids[at]));
      consider(start, at, find.read(slots[index][1], ids[at], ids[following[at]]));
    }
  }
}

#ifdef TOKKIT_X86
TOKKIT_AVX2 void Lockstep::merge_avx2() {
  merge([](const Candidate* candidates, std::uint32_t size) TOKKIT_AVX2 {
    const auto* at = reinterpret_cast<const __m256i*>(candidates);
    __m256i least = _mm256_min_epu32(_mm256_loadu_si256(at), _mm256_loadu_si256(at + 1));
    for (std::uint32_t done = kLanes; done < size; done += kLanes) {
      at += 2;
      least = _mm256_min_epu32(
          least, _mm256_min_epu32(_mm256_loadu_si256(at), _mm256_loadu_si256(at + 1)));
    }
    __m128i half = _mm_min_epu32(_mm256_castsi256_si128(least), _mm256_extracti128_si256(least, 1));
    half = _mm_min_epu32(half, _mm_shuffle_epi32(half, 0x4E));
    return static_cast<Candidate>(
        _mm_cvtsi128_si32(_mm_min_epu32(half, _mm_shuffle_epi32(half, 0xB1))));
  });
}
#endif

void Lockstep::run(Array<Id>& ids) {
  const auto least = [](const Candidate* candidates, std::uint32_t size) {
    return *std::min_element(candidates, candidates + size + 1);
  };
#ifdef TOKKIT_X86
  use_avx2() ? merge_avx2() : merge(least);
#else
  merge(least);
#endif
  Id* out = ids.room(symbols_->size());
  for (std::size_t index = 0; index < count_; ++index) {
    places_[index]->begin = out - ids.data();
    for (const Id id : std::span(&(*symbols_)[words_[index].start + 1], words_[index].size)) {
      *out = id;
      out += id != kGone;
    }
    places_[index]->end = out - ids.data();
  }
  ids.end_at(out);
}

}  // namespace tokkit
