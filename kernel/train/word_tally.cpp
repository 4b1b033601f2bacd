#include "train/word_tally.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "support/simd.hpp"
#include "text/utf8.hpp"

namespace tokkit::train {
namespace {

constexpr std::size_t kLookAhead = 16;

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 32;
}

// A word of up to 16 bytes, filled with zeros. Made with no branch on the word's length, which
// would be hard to predict.
std::array<std::uint64_t, 2> short_key(std::string_view word) {
  static constexpr unsigned char kMask[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                              255, 255, 255, 255, 255, 255, 255, 255};
  const unsigned char* mask = kMask + 16 - word.size();
  return {load<std::uint64_t>(word.data()) & load<std::uint64_t>(mask),
          load<std::uint64_t>(word.data() + 8) & load<std::uint64_t>(mask + 8)};
}

std::uint32_t hash_of(std::string_view word) {
  std::uint64_t hash = word.size() * 0xD6E8FEB86659FD93;
  for (; word.size() > 16; word.remove_prefix(8))
    hash = mix(hash, load<std::uint64_t>(word.data()));
  const auto [low, high] = short_key(word);
  return static_cast<std::uint32_t>(mix(mix(hash, low), high));
}

TOKKIT_INLINE bool same(std::string_view a, std::string_view b) {
  if (a.size() != b.size() || a.size() > 16) return a == b;
  const auto x = short_key(a), y = short_key(b);
  return ((x[0] ^ y[0]) | (x[1] ^ y[1])) == 0;
}

}  // namespace

TOKKIT_INLINE std::uint32_t WordTally::add(std::string_view word, std::uint32_t hash, Count count) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = hash & mask;
  for (; slots_[at].number != 0; at = (at + 1) & mask) {
    if (slots_[at].hash == hash && same(table_.word(slots_[at].number - 1), word)) {
      table_.add(slots_[at].number - 1, count);
      return slots_[at].number - 1;
    }
  }
  table_.append(word, count);
  hashes_.push_back(hash);
  slots_[at] = {hash, static_cast<std::uint32_t>(table_.size())};
  if (table_.size() * 2 > slots_.size()) grow();
  return static_cast<std::uint32_t>(table_.size() - 1);
}

TOKKIT_INLINE WordTally::Recent& WordTally::recent_for(const std::array<std::uint64_t, 2>& key) {
  return recent_[(key[0] + key[1] * 0xD6E8FEB86659FD93) * 0x9E3779B97F4A7C15 >> (64 - kRecentBits)];
}

TOKKIT_INLINE void WordTally::replace(Recent& recent, const Recent& next) {
  if (recent.unrecorded != 0) table_.add(recent.index, recent.unrecorded);
  recent = next;
}

void WordTally::add(Text text, Words words, Count count) {
  std::uint32_t hashes[kBlockWords];
  Range others[kBlockWords];
  std::size_t left = 0;
  for (const Range range :
       words) {  // with no branch, as whether a word is recent is hard to predict
    const std::string_view word = text[range].view();
    const auto key = short_key({word.data(), std::min<std::size_t>(word.size(), 16)});
    Recent& recent = recent_for(key);
    const bool is_recent =
        ((recent.key[0] ^ key[0]) | (recent.key[1] ^ key[1]) | (recent.size ^ word.size())) == 0;
    recent.unrecorded += count * is_recent;
    others[left] = range;
    left += !is_recent;
  }
  for (std::size_t i = 0; i < left; ++i) {
    hashes[i] = hash_of(text[others[i]].view());
    prefetch(&slots_[hashes[i] & (slots_.size() - 1)]);
  }
  for (std::size_t i = 0; i < left; ++i) {
    const std::string_view word = text[others[i]].view();
    const std::uint32_t index = add(word, hashes[i], count);
    if (word.size() > 16) continue;
    const auto key = short_key(word);
    replace(recent_for(key), {key, static_cast<std::uint32_t>(word.size()), index});
  }
}

WordTable WordTally::take() && {
  for (Recent& recent : recent_) replace(recent, {});
  return std::move(table_);
}

void WordTally::grow() {
  if (table_.size() > 1u << 31) throw std::length_error("too many distinct words");
  std::vector<Slot> old(slots_.size() * 2);
  old.swap(slots_);
  const std::size_t mask = slots_.size() - 1;
  for (const Slot slot : old) {
    if (slot.number == 0) continue;
    std::size_t at = slot.hash & mask;
    while (slots_[at].number != 0) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

void WordTally::absorb(WordTally& other) {
  for (Recent& recent : other.recent_) other.replace(recent, {});
  const std::size_t size = other.table_.size();
  for (std::size_t index = 0; index < size; ++index) {
    if (index + kLookAhead < size) {
      prefetch(&slots_[other.hashes_[index + kLookAhead] & (slots_.size() - 1)]);
    }
    add(other.table_.word(index), other.hashes_[index], other.table_.count(index));
  }
  other.table_.clear();
  other.hashes_.clear();
  std::ranges::fill(other.slots_, Slot{});
}

}  // namespace tokkit::train
