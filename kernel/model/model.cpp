#include "model/model.hpp"

#include "text/byte_alphabet.hpp"

namespace tokkit {
namespace {

constexpr std::size_t kMostWaiting = Backlog::kWords + kBlockWords;

// Indexes of words in a block. `add_if` has no branch to mispredict.
class Selection {
 public:
  void add_if(bool wanted, std::size_t index) {
    indexes_[size_] = static_cast<std::uint16_t>(index);
    size_ += wanted;
  }
  void add_in_order(std::size_t index) {
    add_if(true, index);
    std::rotate(std::upper_bound(indexes_, room() - 1, index), room() - 1, room());
  }
  std::uint16_t* room() { return indexes_ + size_; }
  void end_at(const std::uint16_t* end) { size_ = end - indexes_; }
  const std::uint16_t* begin() const { return indexes_; }
  const std::uint16_t* end() const { return indexes_ + size_; }

 private:
  std::uint16_t indexes_[kBlockWords + 1];
  std::size_t size_ = 0;
};

// Looks a block of words up in passes, each of which asks for the memory that the next will read.
// So the waits overlap, where one word at a time would wait for each in turn.
// Returns the missing words in order, which `fill_holes` needs.
Selection recall(const CacheTable& table, Text text, Words words, CacheTable::Key* keys,
                 CacheTable::Ids* found) {
  constexpr std::size_t kSlotsInLine = 64 / sizeof(CacheTable::Slot);
  const CacheTable::Slot* slots[kBlockWords];
  Selection long_words, hard, spilled, missing;
  const CacheTable::Index index = table.index();
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::size_t size = words[at].end - words[at].begin;
    const CacheTable::Key key = keys[at] = CacheTable::short_key(text.data + words[at].begin, size);
    prefetch(slots[at] = index.home_of(key));
  }
  std::uint16_t* next = hard.room();
  for (std::size_t at = 0; at < words.size(); ++at) {
    const CacheTable::Ids ids = found[at] = slots[at]->inline_ids(keys[at]);
    *next = static_cast<std::uint16_t>(at);
    next += !ids.count;
  }
  hard.end_at(next);
  for (const std::size_t at : hard) {
    prefetch(slots[at] + kSlotsInLine);
    long_words.add_if(words[at].end - words[at].begin > CacheTable::kInlineBytes, at);
  }
  for (const std::size_t at : long_words) {
    keys[at] = CacheTable::key_of(text[words[at]]);
    prefetch(slots[at] = index.home_of(keys[at]));
    prefetch(slots[at] + kSlotsInLine);
  }
  for (const std::size_t at : hard) {
    const CacheTable::Slot* slot = CacheTable::find_slot(keys[at], slots[at]);
    missing.add_if(!slot, at);
    if (!slot) continue;
    found[at] = table.ids_of(*slot);
    prefetch(found[at].first), prefetch(found[at].first + found[at].count + 4);
    spilled.add_if(words[at].end - words[at].begin > CacheTable::kInlineBytes, at);
  }
  for (const std::size_t at : spilled) {
    if (!CacheTable::belong_to(found[at], text[words[at]])) missing.add_in_order(at);
  }
  return missing;
}

void write_ids(std::span<const CacheTable::Ids> found, Array<Id>& ids, std::size_t* starts) {
  constexpr std::size_t kInline = CacheTable::kInlineIds, kRoom = kBlockWords * kInline;
  Id* out = ids.room(kRoom);
  std::size_t size = ids.size();
  for (const auto [first, count] : found) {
    *starts++ = size;
    if (count > kInline) {
      ids.resize(size);
      out = ids.room(count + kRoom);
      CacheTable::copy_padded({first, count}, out);
    } else {
      auto few = load<std::array<Id, kInline>>(first);
      for (Id& id : few) id &= CacheTable::kIdMask;
      std::memcpy(out, &few, sizeof few);
    }
    out += count, size += count;
  }
  ids.end_at(out);
}

// Fills the holes in `ids`, each with its range of `new_ids`.
void fill_holes(std::span<const std::size_t> holes, const Id* new_ids, const Range* places,
                Array<Id>& ids, std::span<std::int64_t> starts, Scratch& scratch) {
  const std::size_t first = holes.front(), last = ids.size();
  const auto tail = scratch.numbers.borrow();
  tail->clear();
  tail->append(&ids[first], last - first);
  tail->room(CacheTable::kCopyPadding);
  ids.resize(first);
  const auto append = [&](CacheTable::Ids run) {
    CacheTable::copy_padded(run, ids.room(run.count + CacheTable::kCopyPadding));
    ids.end_at(ids.end() + run.count);
  };
  auto start = std::ranges::upper_bound(starts, static_cast<std::int64_t>(first));
  for (std::size_t at = 0; at < holes.size(); ++at) {
    append({new_ids + places[at].begin, places[at].end - places[at].begin});
    const std::size_t begin = holes[at] + 1, end = at + 1 < holes.size() ? holes[at + 1] : last;
    for (; start != starts.end() && static_cast<std::size_t>(*start) <= end; ++start) {
      *start += static_cast<std::int64_t>(ids.size() - begin);
    }
    append({tail->data() + (begin - first), end - begin});
  }
}

}  // namespace

void Model::encode(Text text, Words words, bool spelled, Array<Id>& ids, std::size_t* starts,
                   Worker& worker) const {
  if (words.size() == 1 && text[words[0]].size > kLongWord) {
    Range place;
    *starts = ids.size();
    return encode_words(text, words, spelled, ids, &place, worker);
  }
  CacheTable* const table = cache_.open(worker.cache);
  CacheTable::Key keys[kBlockWords];
  CacheTable::Ids found[kBlockWords];
  Selection missing = table ? recall(*table, text, words, keys, found) : Selection();
  for (std::size_t at = 0; !table && at < words.size(); ++at) missing.add_if(true, at);

  static constexpr Id kStandIn[CacheTable::kInlineIds] = {};
  for (const std::size_t at : missing) found[at] = {kStandIn, 1};
  write_ids({found, words.size()}, ids, starts);
  Backlog& backlog = worker.backlog;
  for (const std::size_t at : missing) {
    if (const Byte* word = text.data + words[at].begin; *word == GivenId::kMark) {
      const Id id = ids[starts[at]] = GivenId::read(word);
      if (table && !table->insert(keys[at], word, {&id, 1}, worker.cache.share))
        worker.cache.is_full = true;
      continue;
    }
    const std::size_t begin = backlog.text.bytes.size();
    backlog.text.bytes.append(text.data + words[at].begin, words[at].end - words[at].begin);
    backlog.words.push({begin, backlog.text.bytes.size()});
    backlog.holes.push(starts[at]);
  }
}

void Model::settle(bool spelled, Array<Id>& ids, std::span<std::int64_t> starts,
                   Worker& worker) const {
  if (worker.backlog.holes.empty()) return;
  Range places[kMostWaiting];
  const auto new_ids = worker.scratch.numbers.borrow();
  new_ids->clear();
  learn(spelled, *new_ids, places, worker);
  fill_holes(worker.backlog.holes, new_ids->data(), places, ids, starts, worker.scratch);
  worker.backlog.clear();
}

void Model::learn(bool spelled, Array<Id>& ids, Range* places, Worker& worker) const {
  const Text text = worker.backlog.text.text();
  const Words words = worker.backlog.words;
  // A new word tends to come again soon. `seen` has the last distinct word of each hash.
  Range distinct[kMostWaiting], found[kMostWaiting];
  CacheTable::Key keys[kMostWaiting];
  std::uint16_t same[kMostWaiting], seen[2 * kMostWaiting];
  const std::size_t buckets = 2 * words.size();
  std::fill_n(seen, buckets, kMostWaiting);
  std::size_t count = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const Text word = text[words[at]];
    keys[count] = CacheTable::key_of(word);
    std::uint16_t& last = seen[(keys[count].hash() >> 32) * buckets >> 32];
    if (last == kMostWaiting || text[distinct[last]].view() != word.view()) {
      distinct[last = static_cast<std::uint16_t>(count++)] = words[at];
    }
    same[at] = last;
  }

  for (std::size_t done = 0; done < count; done += kBlockWords) {
    const Words block(distinct + done, std::min(count - done, kBlockWords));
    encode_words(text, block, spelled, ids, found + done, worker);
  }
  ids.room(CacheTable::kCopyPadding);
  for (std::size_t at = 0; at < words.size(); ++at) places[at] = found[same[at]];

  CacheTable* const table = cache_.open(worker.cache);
  for (std::size_t at = 0; table && at < count; ++at) {
    const CacheTable::Ids value{ids.data() + found[at].begin, found[at].end - found[at].begin};
    if (!table->insert(keys[at], text.data + distinct[at].begin, value, worker.cache.share)) {
      worker.cache.is_full = true;
    }
  }
}

void Model::encode_words(Text text, Words words, bool spelled, Array<Id>& ids, Range* places,
                         Worker& worker) const {
  for (const Range word : words) *places++ = encode_alone(text[word], spelled, ids, worker.scratch);
}

Range Model::encode_alone(Text word, bool spelled, Array<Id>& ids, Scratch& scratch) const {
  const std::size_t start = ids.size();
  const auto buffer = scratch.buffers.borrow();
  if (spelled) {
    buffer->start(false);
    spell_bytes(word, *buffer, scratch.pace);
    word = buffer->text();
  }
  encode_word(word, ids, scratch);
  return {start, ids.size()};
}

}  // namespace tokkit
