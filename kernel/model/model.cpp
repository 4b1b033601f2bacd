#include "model/model.hpp"

#include "text/byte_alphabet.hpp"

namespace tokkit {
namespace {

// Indexes of words in a block. `add_if` has no branch to mispredict.
class Selection {
 public:
  void add_if(bool wanted, std::size_t index) {
    indexes_[size_] = static_cast<std::uint16_t>(index);
    size_ += wanted;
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
    missing.add_if(!CacheTable::belong_to(found[at], text[words[at]]), at);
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

}  // namespace

void Model::encode(Text text, Words words, bool spelled, Array<Id>& ids, std::size_t* starts,
                   Worker& worker) const {
  CacheTable* const table = cache_.open(worker.cache);
  CacheTable::Key keys[kBlockWords];
  CacheTable::Ids found[kBlockWords];
  Selection missing = table ? recall(*table, text, words, keys, found) : Selection();
  for (std::size_t at = 0; !table && at < words.size(); ++at) missing.add_if(true, at);

  Range new_words[kBlockWords], places[kBlockWords];
  std::size_t count = 0;
  for (const std::size_t at : missing) new_words[count++] = words[at];
  const auto new_ids = worker.scratch.numbers.borrow();
  new_ids->clear();
  if (count) encode_words(text, {new_words, count}, spelled, *new_ids, places, worker.scratch);
  new_ids->room(CacheTable::kCopyPadding);

  const Range* place = places;
  for (const std::size_t at : missing) {
    found[at] = {new_ids->data() + place->begin, place->end - place->begin};
    if (table &&
        !table->insert(keys[at], text.data + words[at].begin, found[at], worker.cache.share)) {
      worker.cache.is_full = true;
    }
    ++place;
  }
  write_ids({found, words.size()}, ids, starts);
}

void Model::prime(const Pieces& pieces) const {
  const Id count = std::min<Id>(pieces.size(), 1 << 15);
  Worker worker;
  Buffer buffer;
  Array<Id> ids;
  for (Id id = 0; id < count;) {
    Range words[kBlockWords];
    std::size_t starts[kBlockWords], size = 0;
    for (buffer.start(false); id < count && size < kBlockWords; ++id) {
      const std::string bytes = spelled_bytes(pieces[id]).value_or("");
      if (bytes.empty() || bytes.size() > CacheTable::kInlineBytes) continue;
      words[size++] = {buffer.bytes.size(), buffer.bytes.size() + bytes.size()};
      buffer.append(bytes, {});
    }
    ids.clear();
    Model::encode(buffer.text(), {words, size}, true, ids, starts, worker);
  }
}

void Model::encode_words(Text text, Words words, bool spelled, Array<Id>& ids, Range* places,
                         Scratch& scratch) const {
  for (const Range word : words) *places++ = encode_alone(text[word], spelled, ids, scratch);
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
