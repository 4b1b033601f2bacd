// Unigram by tokenizers' rules, and by sentencepiece's. Python twin: stages/unigram.py.
#include <cmath>

#include "model/lattice.hpp"
#include "model/marker_cuts.hpp"
#include "model/spell_unknown.hpp"

namespace tokkit {
namespace {

bool spells_byte_piece(std::string_view text) {
  return text.starts_with("<0x") && text.find_first_not_of("0123456789ABCDEF", 3) == 5 &&
         text[5] == '>';
}

class Unigram final : public ModelOf<Unigram> {
 public:
  Unigram(Lattice lattice, Fallback fallback, bool hides_bytes)
      : lattice_(std::move(lattice)), fallback_(std::move(fallback)), hides_bytes_(hides_bytes) {}

  template <class Out>
  void run(Text word, Out& out, Scratch& scratch) const {
    std::size_t at = 0, known = 0;
    lattice_.search(0.0, word, scratch, [&](Id id) {
      const std::size_t begin = at;
      at += lattice_.size(id, word.data + at);
      if (id == kNoId || id == fallback_.unknown) {
        if (hides_bytes_ && spells_byte_piece(word.view().substr(at - 1, 6))) {
          emit_unknown(word, std::exchange(known, at), at, out);
        }
        return;
      }
      if (known < begin) emit_unknown(word, known, begin, out);
      emit(out, id, begin, known = at);
    });
    if (known < at) emit_unknown(word, known, at, out);
  }

 private:
  void encode_words(Text text, Words words, bool spelled, Array<Id>& ids, Range* places,
                    Worker& worker) const override {
    if (!spelled) lattice_.prepare(text[words.front()]);
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (!spelled && at + 1 < words.size()) lattice_.prepare(text[words[at + 1]]);
      places[at] = encode_alone(text[words[at]], spelled, ids, worker.scratch);
    }
  }

  template <class Out>
  void emit_unknown(Text word, std::size_t begin, std::size_t end, Out& out) const {
    const Text text = word.slice(begin, end);
    if (const Id whole = lattice_.find(text); whole != kNoId) {
      emit(out, whole, begin, end);
    } else if (fallback_.can_spell(text.view())) {
      for (const Byte byte : text.view()) emit(out, fallback_.bytes[byte], begin, end);
    } else if (fallback_.unknown != kNoId) {
      emit(out, fallback_.unknown, begin, end);
    } else {
      throw Untokenizable{std::string(word.view())};
    }
  }

  Lattice lattice_;
  Fallback fallback_;
  bool hides_bytes_;
};

// The sum runs through the whole text in float, so a near tie in one word depends on all before it.
// The cache keeps a word's path with the largest sum at which rounding cannot change that path.
class SentencePieceUnigram final : public ModelOf<SentencePieceUnigram> {
 public:
  SentencePieceUnigram(Lattice lattice, SplitterPtr cuts, Fallback fallback)
      : lattice_(std::move(lattice)), cuts_(std::move(cuts)), fallback_(std::move(fallback)) {}

  template <class Out>
  void run(Text word, Out& out, Scratch& scratch) const {
    search_from(0, word, out, scratch);
  }

  bool takes_given_ids() const override { return false; }
  void encode(Text text, Words words, bool spelled, Array<Id>& ids, std::size_t* starts,
              Worker& worker) const override {
    if (spelled || !cuts_) return Model::encode(text, words, spelled, ids, starts, worker);
    for (const Range& word : words) {
      *starts++ = ids.size();
      float total = 0;
      for_each_block(*cuts_, text, {&word, 1}, worker.scratch, [&](Text text, Words parts) {
        encode_parts(text, parts, total, ids, worker);
      });
    }
  }

 private:
  // Returns the new total. Inlined, it would slow the loop over cached parts.
  template <class Out>
  TOKKIT_NOINLINE float search_from(float total, Text word, Out& out, Scratch& scratch) const {
    lattice_.prepare(word);
    UnknownSpeller speller(word, fallback_, out);
    return lattice_.search(total, word, scratch,
                           [&](Id id) { speller.add(id, lattice_.size(id, speller.next())); });
  }

  void encode_parts(Text text, Words parts, float& total, Array<Id>& ids, Worker& worker) const {
    CacheTable* const table = cache_.open(worker.cache);
    const auto path = worker.scratch.numbers.borrow();
    CacheTable::Key keys[kBlockWords];
    for (std::size_t at = 0; table && at < parts.size(); ++at) {
      keys[at] = CacheTable::key_of(text[parts[at]]);
      prefetch(table->home_of(keys[at]));
    }
    for (std::size_t at = 0; at < parts.size(); ++at) {
      const Text part = text[parts[at]];
      bool is_safe = table && part.size <= CacheTable::kMaxBytes;
      if (is_safe) {
        recall(*table, keys[at], part, *path, worker);
        is_safe = std::abs(total) < static_cast<float>(path->back());
        path->resize(path->size() - 1);
      }
      if (!is_safe) {
        total = search_from(total, part, ids, worker.scratch);
        continue;
      }
      for (const Id id : *path) total += static_cast<float>(lattice_.score(id));
      if (std::find(path->begin(), path->end(), kNoId) == path->end()) {
        for (const Id id : *path) ids.push(id);
      } else {
        UnknownSpeller speller(part, fallback_, ids);
        for (const Id id : *path) speller.add(id, lattice_.size(id, speller.next()));
      }
    }
  }

  // Sets `path` to the part's best path, followed by the size of sum below which it holds.
  void recall(CacheTable& table, CacheTable::Key key, Text part, Array<Id>& path,
              Worker& worker) const {
    path.clear();
    if (table.find(key, part, path)) return;
    const double margin = lattice_.search_with_margin(part, path, worker.scratch);
    // Each of two paths has at most `steps` sums, each off by at most 2^-24 of its size. Half of
    // the margin is left to spare, and no sum within the part may reach the point of rescaling.
    const double steps = static_cast<double>(count_chars(part.view()));
    const double largest_sum = std::min(margin / (4 * steps) * 0x1p24, 0.99 * kRescaleAbove);
    path.push(static_cast<Id>(std::max(largest_sum - steps * lattice_.largest_score(), 0.0)));
    if (!table.insert(key, part.data, {path.data(), path.size()}, worker.cache.share))
      worker.cache.is_full = true;
  }

  Lattice lattice_;
  SplitterPtr cuts_;
  Fallback fallback_;
};

}  // namespace

ModelPtr make_unigram(const Pieces& pieces, std::vector<double> scores, double unknown_score,
                      Fallback fallback, bool hides_bytes, bool as_sentencepiece) {
  Lattice lattice(pieces, std::move(scores), unknown_score);
  if (!as_sentencepiece)
    return std::make_shared<Unigram>(std::move(lattice), std::move(fallback), hides_bytes);
  SplitterPtr cuts = make_marker_cuts(pieces, false);
  return std::make_shared<SentencePieceUnigram>(std::move(lattice), std::move(cuts),
                                                std::move(fallback));
}

}  // namespace tokkit
