// Remembers the ids of words. It is bounded, shared by all threads, and never makes one wait.
#pragma once
#include <array>
#include <atomic>
#include <memory>

#include "model/pieces.hpp"
#include "support/simd.hpp"

namespace tokkit {

// One generation of the cache. A slot is written once and never changed, so readers need no lock.
class CacheTable {
 public:
  static constexpr std::size_t kInlineBytes = 15, kMaxBytes = 255, kInlineIds = 4, kMaxIds = 255;

  static constexpr std::size_t kCopyPadding = 16;
  static constexpr Id kIdMask = 0xFFFFFF;

  // The last of kInlineIds ids may need kIdMask.
  struct Ids {
    const Id* first;
    std::size_t count;
  };

  // A short word's bytes, or a long one's hash. The top byte of `high` is its size.
  struct Key {
    std::uint64_t low, high;

    // Its top bits are the good ones.
    std::uint64_t hash() const {
      return (low + std::rotl(high, 8) * 0xD6E8FEB86659FD93) * 0x9E3779B97F4A7C15;
    }
  };

  struct Slot {
    std::uint64_t low;
    std::atomic<std::uint64_t> high;  // written last; 0 while the slot is free
    // The ids, if the word and they are short; else where they lie in the arena. The top byte of
    // the last item is their number, or 0 for the arena.
    std::array<Id, kInlineIds> ids;

    std::size_t inline_count() const { return ids.back() >> 24; }
    // The count is 0 unless the slot holds `key` and its ids. There is no branch to mispredict:
    // what is read from another key's slot, even one being written, is masked away.
    Ids inline_ids(Key key) const {
      const std::uint64_t found = high.load(std::memory_order_acquire);
      const bool is_key = !((found ^ key.high) | (low ^ key.low));
      return {ids.data(), inline_count() & -std::size_t{is_key}};
    }
  };

  // What one thread has set aside in this table, so that threads seldom touch a shared counter.
  struct Share {
    std::size_t slots = 0, arena_at = 0, arena_end = 0, refused = 0;
  };

  explicit CacheTable(int bits);

  static Key key_of(Text word) {
    if (word.size <= kInlineBytes) return short_key(word.data, word.size);
    return word.size > kMaxBytes ? kNoKey
                                 : Key{hash_bytes(word.view()), std::uint64_t{word.size} << 56};
  }

  // `key_of` without a branch. For a word of over kInlineBytes it gives a key that is in no slot.
  static Key short_key(const Byte* word, std::size_t size) {
    const auto& [low, high, top] = kShapes[std::min(size, kInlineBytes + 1)];
    return {load<std::uint64_t>(word) & low, (load<std::uint64_t>(word + 8) & high) | top};
  }

  // A hot loop keeps its own copy.
  struct Index {
    // The first slot in which `key` may lie.
    Slot* home_of(Key key) const { return slots + (key.hash() >> shift); }
    Slot* slots;
    int shift;
  };
  Index index() const { return {slots_, shift_}; }
  Slot* home_of(Key key) const { return index().home_of(key); }

  // The slot with `key`, or null.
  static const Slot* find_slot(Key key, const Slot* slot) {
    for (const Slot* last = slot + kProbes; slot < last; ++slot) {
      const std::uint64_t high = slot->high.load(std::memory_order_acquire);
      if (high == 0) break;
      if (high == key.high && slot->low == key.low) return slot;
    }
    return nullptr;
  }
  Ids ids_of(const Slot& slot) const {
    const std::size_t count = slot.inline_count();
    return {count ? slot.ids.data() : arena() + slot.ids[0], count ? count : slot.ids[1]};
  }
  // A long word's key is only a hash, so its bytes follow its ids.
  static bool belong_to(Ids ids, Text word) {
    return word.size <= kInlineBytes || !std::memcmp(ids.first + ids.count, word.data, word.size);
  }
  // Reads and writes up to kCopyPadding more ids. They do not lie in a slot.
  static void copy_padded(Ids ids, Id* out) {
    for (std::size_t at = 0; at < ids.count; at += kCopyPadding) {
      std::memcpy(out + at, ids.first + at, kCopyPadding * sizeof(Id));
    }
  }

  // Appends the word's ids, if it is there.
  bool find(Key key, Text word, Array<Id>& out) const;
  // False if the table is full, and due to be replaced.
  bool insert(Key key, const Byte* word, Ids ids, Share& share);
  // A larger table with the same words or, at the bound, an empty one.
  std::shared_ptr<CacheTable> successor() const;

  std::atomic_flag is_retiring;

 private:
  static constexpr std::size_t kProbes = 16;
  static constexpr Key kNoKey = {0, 2};  // in no slot
  // For each size: which bytes of the two halves of a key are the word's, and the rest of the key.
  static constexpr auto kShapes = [] {
    std::array<std::array<std::uint64_t, 3>, kInlineBytes + 2> shapes{};
    for (std::uint64_t size = 0; size <= kInlineBytes; ++size) {
      for (std::size_t at = 0; at < size; ++at) shapes[size][at / 8] |= 0xFFull << at % 8 * 8;
      shapes[size][2] = size << 56;
    }
    shapes.back()[2] = kNoKey.high;
    return shapes;
  }();
  bool refuse(Share& share) const;
  Id* arena() const { return static_cast<Id*>(arena_.data()); }

  int bits_, shift_;
  Block memory_, arena_;
  Slot* slots_;
  alignas(64) std::atomic<std::size_t> slots_given_ = 0, arena_given_ = 0;
};

class WordCache {
 public:
  // One thread's view of the cache.
  struct Handle {
    std::shared_ptr<CacheTable> table;
    CacheTable::Share share;
    bool is_full = true;
  };

  // Tests turn this off, to show that ids do not depend on it.
  static inline std::atomic<bool> enabled = true;

  // The table to use for the next few words, or null.
  CacheTable* open(Handle& handle) {
    if (!enabled.load(std::memory_order_relaxed)) return nullptr;
    if (handle.is_full) [[unlikely]]
      renew(handle);
    return handle.table.get();
  }

 private:
  void renew(Handle& handle);

  std::atomic_flag is_locked_;
  std::shared_ptr<CacheTable> current_;
};

}  // namespace tokkit
