#include "model/model.hpp"

#include "text/byte_alphabet.hpp"

namespace tokkit {

void Model::encode(Text text, Words words, bool spelled, Array<Id>& ids, Worker& worker) const {
  if (!precut_ || spelled) return encode_cached(text, words, spelled, ids, worker);
  for_each_block(*precut_, text, words, worker.scratch,
                 [&](Text text, Words parts) { encode_cached(text, parts, false, ids, worker); });
}

void Model::encode_bytes(Text word, Array<Id>& ids, Scratch& scratch) const {
  const auto spelled = scratch.buffers.borrow();
  spelled->start(false);
  spell_bytes(word, *spelled);
  encode_word(spelled->text(), ids, scratch);
}

void Model::encode_cached(Text text, Words words, bool spelled, Array<Id>& ids,
                          Worker& worker) const {
  const auto compute = [&](Text word) {
    spelled ? encode_bytes(word, ids, worker.scratch) : encode_word(word, ids, worker.scratch);
  };
  WordTable* const table = cache_.open(worker.cache);
  if (!table) {
    for (const Range word : words) compute(text[word]);
    return;
  }

  // All the slots are asked for first, so that the waits for memory overlap.
  struct Probe {
    WordTable::Key key;
    const WordTable::Slot* home;
  } probes[kBlockWords];
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::size_t size = std::min(words[at].end - words[at].begin, WordTable::kMaxBytes);
    const WordTable::Key key = WordTable::key_of(text.data + words[at].begin, size);
    probes[at] = {key, table->home_of(key)};
    prefetch(probes[at].home);
  }

  constexpr std::size_t kRoom = kBlockWords * WordTable::kInlineIds + WordTable::kMaxIds + 16;
  Id* out = ids.room(kRoom);
  for (std::size_t at = 0; at < words.size(); ++at) {
    const auto& [key, home] = probes[at];
    if (home->holds(key) && home->inline_count()) [[likely]] {
      std::memcpy(out, &home->ids, sizeof home->ids);
      out[WordTable::kInlineIds - 1] = home->ids.back() & 0xFFFFFF;
      out += home->inline_count();
      continue;
    }
    const Text word = text[words[at]];
    const bool fits = word.size <= WordTable::kMaxBytes;
    if (Id* const end = fits ? table->find(key, home, word.data, out) : nullptr) {
      ids.end_at(end);
    } else {
      ids.end_at(out);
      const std::size_t start = ids.size();
      compute(word);
      if (fits && !table->insert(key, word.data, {&ids[start], ids.end()}, worker.cache.share)) {
        worker.cache.is_full = true;
      }
    }
    out = ids.room(kRoom);
  }
  ids.end_at(out);
}

}  // namespace tokkit
