// Remembers the ids of words. It is bounded, shared by all threads, and never makes one wait.
#pragma once
#include <array>
#include <atomic>
#include <memory>
#include <span>

#include "model/pieces.hpp"
#include "support/simd.hpp"

namespace tokkit {

// One generation of the cache. A slot is written once and never changed, so readers need no lock.
class WordTable {
 public:
  static constexpr std::size_t kInlineBytes = 15, kMaxBytes = 255, kInlineIds = 4, kMaxIds = 255;

  // A short word's bytes, or a long one's hash. The top byte of `high` is its size.
  struct Key {
    std::uint64_t low, high;
  };

  struct Slot {
    std::uint64_t low;
    std::atomic<std::uint64_t> high;  // written last; 0 while the slot is free
    // The ids, if the word and they are short; else where they lie in the arena. The top byte of
    // the last item is their number, or 0 for the arena.
    std::array<Id, kInlineIds> ids;

    std::size_t inline_count() const { return ids.back() >> 24; }
    bool holds(Key key) const {
      return high.load(std::memory_order_acquire) == key.high && low == key.low;
    }
  };

  // What one thread has set aside in this table, so that threads seldom touch a shared counter.
  struct Share {
    std::size_t slots = 0, arena_at = 0, arena_end = 0;
  };

  explicit WordTable(int bits);

  // `word` is in a Text, and has 1 to kMaxBytes bytes.
  static TOKKIT_INLINE Key key_of(const Byte* word, std::size_t size) {
    const std::uint64_t top = std::uint64_t{size} << 56;
    if (size > kInlineBytes) [[unlikely]] {
      return {hash_bytes({reinterpret_cast<const char*>(word), size}), top};
    }
    const Byte* mask = kMasks.data() + 16 - size;
    return {load<std::uint64_t>(word) & load<std::uint64_t>(mask),
            (load<std::uint64_t>(word + 8) & load<std::uint64_t>(mask + 8)) | top};
  }

  // The first slot in which `key` may lie.
  Slot* home_of(Key key) const {
    const std::uint64_t hash =
        key.low * 0x9E3779B97F4A7C15 + std::rotl(key.high, 8) * 0xD6E8FEB86659FD93;
    return static_cast<Slot*>(slots_.data()) + (hash >> shift_);
  }

  // Writes the word's ids and returns their end, or null. `out` has room for kMaxIds + 16.
  Id* find(Key key, const Slot* home, const Byte* word, Id* out) const;
  // False if the table is full.
  bool insert(Key key, const Byte* word, std::span<const Id> ids, Share& share);
  // A larger table with the same words or, at the bound, an empty one.
  std::shared_ptr<WordTable> successor() const;

  std::atomic_flag is_retiring;

 private:
  static constexpr std::size_t kProbes = 16;
  static constexpr std::array<Byte, 32> kMasks = {255, 255, 255, 255, 255, 255, 255, 255,
                                                  255, 255, 255, 255, 255, 255, 255, 255};
  Id* arena() const { return static_cast<Id*>(arena_.data()); }

  int bits_, shift_;
  Block slots_, arena_;
  alignas(64) std::atomic<std::size_t> slots_given_ = 0, arena_given_ = 0;
};

class WordCache {
 public:
  // One thread's view of the cache.
  struct Handle {
    std::shared_ptr<WordTable> table;
    WordTable::Share share;
    bool is_full = true;
  };

  // Tests turn this off, to show that ids do not depend on it.
  static inline std::atomic<bool> enabled = true;

  // The table to use for the next few words, or null.
  WordTable* open(Handle& handle) {
    if (!enabled.load(std::memory_order_relaxed)) return nullptr;
    if (handle.is_full) [[unlikely]]
      renew(handle);
    return handle.table.get();
  }

 private:
  void renew(Handle& handle);

  std::atomic_flag is_locked_;
  std::shared_ptr<WordTable> current_;
};

}  // namespace tokkit
