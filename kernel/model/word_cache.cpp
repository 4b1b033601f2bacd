#include "model/word_cache.hpp"

namespace tokkit {
namespace {

// 256 KB, 4 MB and 16 MB of slots, each with an arena of the same size.
constexpr int kSmallBits = 13, kMediumBits = 17, kLargeBits = 19;
constexpr std::size_t kSlotsInShare = 64, kArenaInShare = 1024;
constexpr std::size_t kPatience = 1 << 19;  // new words that a thread sees before starting afresh
constexpr std::uint64_t kClaimed = 1;       // no key has the size 0

std::size_t size_of(CacheTable::Key key) { return key.high >> 56; }

// How many items of the arena a word's own bytes take, after its ids.
std::size_t spelling_items(CacheTable::Key key) {
  return size_of(key) > CacheTable::kInlineBytes ? (size_of(key) + 3) / sizeof(Id) : 0;
}

}  // namespace

CacheTable::CacheTable(int bits)
    : bits_(bits),
      shift_(64 - bits),
      memory_(Block::zeroed((sizeof(Slot) << bits) + (kProbes + 1) * sizeof(Slot))),
      arena_(Block::zeroed(sizeof(Slot) << bits)) {
  void* start = memory_.data();
  std::size_t size = memory_.size();
  slots_ = static_cast<Slot*>(std::align(sizeof(Slot), sizeof(Slot), start, size));
}

bool CacheTable::find(Key key, Text word, Array<Id>& out) const {
  const Slot* const slot = find_slot(key, home_of(key));
  if (!slot || !belong_to(ids_of(*slot), word)) return false;
  const Ids ids = ids_of(*slot);
  Id* const first = out.room(ids.count + kCopyPadding);
  if (slot->inline_count()) {
    std::memcpy(first, ids.first, sizeof slot->ids);
    first[kInlineIds - 1] &= kIdMask;
  } else {
    copy_padded(ids, first);
  }
  out.end_at(first + ids.count);
  return true;
}

bool CacheTable::insert(Key key, const Byte* word, Ids new_ids, Share& share) {
  const std::span ids(new_ids.first, new_ids.count);
  if (share.refused) return refuse(share);
  // A block may hold a new word several times.
  if (ids.size() > kMaxIds || !size_of(key) || find_slot(key, home_of(key))) return true;
  if (!share.slots) {
    if (slots_given_.fetch_add(kSlotsInShare) >= std::size_t{5} << (bits_ - 3))
      return refuse(share);
    share.slots = kSlotsInShare;
  }
  std::array<Id, kInlineIds> value{};
  if (ids.size() - 1 < kInlineIds && !spelling_items(key) && ids.back() <= kIdMask) {
    for (std::size_t at = 0; at < kInlineIds; ++at) value[at] = ids[std::min(at, ids.size() - 1)];
    value.back() |= static_cast<Id>(ids.size()) << 24;
  } else {
    const std::size_t items = ids.size() + spelling_items(key);
    if (share.arena_at + items + kCopyPadding > share.arena_end) {
      const std::size_t start = arena_given_.fetch_add(kArenaInShare);
      if (start + kArenaInShare > arena_.size() / sizeof(Id)) return refuse(share);
      share.arena_at = start, share.arena_end = start + kArenaInShare;
    }
    Id* const spelling = std::copy(ids.begin(), ids.end(), arena() + share.arena_at);
    if (spelling_items(key)) std::memcpy(spelling, word, size_of(key));
    value = {static_cast<Id>(share.arena_at), static_cast<Id>(ids.size())};
    share.arena_at += items;
  }
  --share.slots;
  for (Slot *slot = home_of(key), *last = slot + kProbes; slot < last; ++slot) {
    std::uint64_t found = slot->high.load(std::memory_order_relaxed);
    if (found == 0 && slot->high.compare_exchange_strong(found, kClaimed)) {
      slot->low = key.low;
      slot->ids = value;
      slot->high.store(key.high, std::memory_order_release);
      break;
    }
  }
  return true;
}

// A full table still has the commonest words, which an empty one would have to learn again. So at
// the bound it stays in use for a while.
bool CacheTable::refuse(Share& share) const {
  return ++share.refused < kPatience && bits_ == kLargeBits && !is_retiring.test();
}

std::shared_ptr<CacheTable> CacheTable::successor() const {
  // Starting smaller lets every thread drop this table before another of its size is touched.
  if (bits_ == kLargeBits) return std::make_shared<CacheTable>(kMediumBits);
  auto next = std::make_shared<CacheTable>(bits_ == kSmallBits ? kMediumBits : kLargeBits);
  Share share;
  for (const Slot& slot : std::span(slots_, std::size_t{1} << bits_)) {
    const std::uint64_t high = slot.high.load(std::memory_order_acquire);
    if (high <= kClaimed) continue;
    auto value = slot.ids;
    value.back() &= kIdMask;
    const Ids ids = slot.inline_count() ? Ids{value.data(), slot.inline_count()} : ids_of(slot);
    const auto* spelling = reinterpret_cast<const Byte*>(ids.first + ids.count);
    next->insert({slot.low, high}, spelling, ids, share);
  }
  return next;
}

// Nothing here waits, so a child of `fork` cannot hang on a thread that it did not inherit.
void WordCache::renew(Handle& handle) {
  std::shared_ptr<CacheTable> next;
  if (!handle.table) {
    next = std::make_shared<CacheTable>(kSmallBits);
  } else if (!handle.table->is_retiring.test_and_set()) {
    next = handle.table->successor();
  }
  if (is_locked_.test_and_set(std::memory_order_acquire)) {
    if (next && handle.table) handle.table->is_retiring.clear();
    return;
  }
  if (next && current_ == handle.table) current_.swap(next);
  const std::shared_ptr<CacheTable> current = current_;
  is_locked_.clear(std::memory_order_release);
  if (current != handle.table) handle = {current, {}, false};
}

}  // namespace tokkit
