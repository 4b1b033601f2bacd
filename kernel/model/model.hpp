// Models turn one word into tokens. Python twins: the subclasses of stages/base.py's Model.
#pragma once
#include <memory>
#include <string>

#include "model/lockstep.hpp"
#include "model/word_cache.hpp"
#include "split/splitter.hpp"

namespace tokkit {

// A token, and the bytes of its word that it covers.
struct Match {
  Id id;
  std::size_t begin, end;
};

// Thrown for text that the vocabulary cannot spell. The twin is then asked for the message.
struct Untokenizable {
  std::string text;
};

// Words that were not in the cache. A model is several times quicker on many words at once, so they
// wait here, while a stand-in holds the place of each among the ids.
struct Backlog {
  static constexpr std::size_t kWords = 2 * kBlockWords, kBytes = 1 << 16, kIds = 1 << 15;

  void clear() { text.start(false), words.clear(), holes.clear(); }
  // The ids after the first hole should still be in the CPU's cache when they are moved.
  bool is_due(const Array<Id>& ids) const {
    return !holes.empty() &&
           (holes.size() >= kWords || text.bytes.size() >= kBytes || ids.size() - holes[0] >= kIds);
  }

  Buffer text;
  Array<Range> words;
  Array<std::size_t> holes;
};

// A word that stands for an id, so that an added token need not end a block of words.
struct GivenId {
  static constexpr Byte kMark = 0xFF;  // it is in no UTF-8
  static constexpr std::size_t kSize = 1 + sizeof(Id);
  static void write(Id id, Byte* word) { *word = kMark, std::memcpy(word + 1, &id, sizeof id); }
  static Id read(const Byte* word) { return load<Id>(word + 1); }
};

// What one thread keeps between calls to one model. No two share a cache line.
struct alignas(64) Worker {
  Scratch scratch;
  WordCache::Handle cache;
  Backlog backlog;
  std::unique_ptr<Worker> inner;  // for a model that the model uses
};

// A model is built for one set of hidden ids, which it simply lacks. Threads may share one.
class Model {
 public:
  // A longer word that comes alone skips the backlog, where it and its ids would be copied.
  static constexpr std::size_t kLongWord = Backlog::kBytes;

  virtual ~Model() = default;

  virtual void tokenize(Text word, Array<Match>& matches, Scratch& scratch) const = 0;
  virtual void encode_word(Text word, Array<Id>& ids, Scratch& scratch) const = 0;
  // The ids alone, and in `starts` how many there are before each word. `spelled` means that the
  // model sees `text` through GPT-2's byte alphabet; it is the same in every call.
  // The ids are final only after `settle`.
  virtual void encode(Text text, Words words, bool spelled, Array<Id>& ids, std::size_t* starts,
                      Worker& worker) const;
  // Whether `encode` may be handed a GivenId.
  virtual bool takes_given_ids() const { return true; }
  // Puts the ids of the backlog in their places, and moves `starts`, places in `ids`, to match.
  void settle(bool spelled, Array<Id>& ids, std::span<std::int64_t> starts, Worker& worker) const;
  // If not null, it cuts words into parts that give the same ids and are more often in the cache.
  const Splitter* precut() const { return precut_.get(); }

 protected:
  // For the words that are not in the cache. `places` is where in `ids` each word's lie.
  virtual void encode_words(Text text, Words words, bool spelled, Array<Id>& ids, Range* places,
                            Worker& worker) const;
  Range encode_alone(Text word, bool spelled, Array<Id>& ids, Scratch& scratch) const;

  // `encode_words` for BPE. `write_symbols(word, out)` returns the end of what it wrote, at most
  // one symbol for each byte, or null to leave the word to `encode_word`.
  template <class WriteSymbols>
  void merge_words(const MergeTable& merges, WriteSymbols write_symbols, Text text, Words words,
                   bool spelled, Array<Id>& ids, Range* places, Scratch& scratch) const {
    Lockstep lockstep(merges, scratch);
    for (const Range range : words) {
      const Text word = text[range];
      const Id* end =
          word.size <= Lockstep::kMaxSymbols ? write_symbols(word, lockstep.room()) : nullptr;
      if (end) {
        lockstep.add(end, *places);
      } else {
        *places = encode_alone(word, spelled, ids, scratch);
      }
      ++places;
    }
    lockstep.run(ids);
  }

  SplitterPtr precut_;
  mutable WordCache cache_;

 private:
  // Encodes and caches the backlog. `places` is where in `ids` each word's lie.
  void learn(bool spelled, Array<Id>& ids, Range* places, Worker& worker) const;
};

using ModelPtr = std::shared_ptr<Model>;

inline void emit(Array<Id>& ids, Id id, std::size_t, std::size_t) { ids.push(id); }
inline void emit(Array<Match>& matches, Id id, std::size_t begin, std::size_t end) {
  matches.push({id, begin, end});
}

// For a model whose one template `run(word, out, scratch)` emits either ids or matches.
template <class Derived>
class ModelOf : public Model {
 public:
  void tokenize(Text word, Array<Match>& matches, Scratch& scratch) const override {
    static_cast<const Derived*>(this)->run(word, matches, scratch);
  }

 protected:
  void encode_word(Text word, Array<Id>& ids, Scratch& scratch) const override {
    static_cast<const Derived*>(this)->run(word, ids, scratch);
  }
};

// Calls `visit(text, words)` for each block of words that `splitter` makes.
template <class Visit>
void for_each_block(const Splitter& splitter, Text text, Words words, Scratch& scratch,
                    Visit visit) {
  struct Sink final : WordSink {
    explicit Sink(Visit& visit) : visit(visit) {}
    void take_words(Text text, Words words) override { visit(text, words); }
    Visit& visit;
  } sink(visit);
  splitter.split(text, words, sink, scratch);
}

}  // namespace tokkit
