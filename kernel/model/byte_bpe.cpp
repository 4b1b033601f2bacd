#include "model/byte_bpe.hpp"

#include "encode/word_queue.hpp"
#include "text/byte_alphabet.hpp"
#include "text/byte_search.hpp"

namespace tokkit {
namespace {

using Table = std::shared_ptr<const MergeTable>;

// Cuts before each space that no early merge joins to the byte before it.
class SpaceCuts final : public Splitter {
 public:
  SpaceCuts(const Pieces& pieces, const MergeTable& merges) {
    const std::string space = to_utf8(kByteAlphabet[' ']);
    first_crossing_.fill(kNoRank);
    for (const Merge& merge : merges.all()) {
      if (std::max(merge.left, merge.right) >= pieces.size()) continue;
      if (!pieces[merge.right].starts_with(space)) continue;
      const std::string left = spelled_bytes(pieces[merge.left]).value_or("");
      if (left.empty()) continue;
      std::uint32_t& first = first_crossing_[static_cast<Byte>(left.back())];
      first = std::min(first, merge.rank);
    }
    for (Byte letter = 'a'; letter <= 'z'; ++letter)
      first_late_ = std::min(first_late_, first_crossing_[letter]);
  }

  // kNoRank if every merge is early.
  std::uint32_t first_late() const { return first_late_; }

  void split(Text text, Words words, WordSink& sink, Scratch& scratch) const override {
    WordWriter writer(text, sink, scratch.pace);
    for (const Range word : words) {
      std::size_t begin = word.begin;
      for_each_of(text.slice(begin + 1, word.end), ' ', ' ', [&](std::size_t offset) {
        const std::size_t at = word.begin + 1 + offset;
        const Byte before = text.data[at - 1];
        if (before > ' ' && first_crossing_[before] >= first_late_)
          writer.add(std::exchange(begin, at), at);
      });
      writer.add(begin, word.end);
    }
    writer.flush();
  }

 private:
  std::array<std::uint32_t, 256> first_crossing_;
  std::uint32_t first_late_ = kNoRank;
};

class ByteBpe : public Model {
 public:
  ByteBpe(ModelPtr spelled, const Pieces& pieces, Table merges, bool whole_words,
          SplitterPtr precut = nullptr)
      : merges_(std::move(merges)), spelled_(std::move(spelled)) {
    precut_ = std::move(precut);
    const CharIds chars(pieces);
    for (int byte = 0; byte < 256; ++byte) ids_[byte] = chars[kByteAlphabet[byte]];
    knows_every_byte_ = std::ranges::count(ids_, kNoId) == 0;
    if (!whole_words) return;
    Pieces raw;
    for (Id id = 0; id < pieces.size(); ++id) raw.add(spelled_bytes(pieces[id]).value_or(""));
    whole_.emplace(std::move(raw));
  }

  void tokenize(Text word, Array<Match>& matches, Scratch& scratch) const override {
    spelled_->tokenize(word, matches, scratch);
  }
  void encode_word(Text word, Array<Id>& ids, Scratch& scratch) const override {
    spelled_->encode_word(word, ids, scratch);
  }

 protected:
  // Encodes each word that is a piece or has an unknown byte. Calls `visit(word, place)` for
  // others.
  template <class Visit>
  void sift(Text text, Words words, Array<Id>& ids, Range* places, Scratch& scratch,
            Visit visit) const {
    Id wholes[kBlockWords];
    if (whole_) whole_->find_all(text, words, wholes);
    const auto is_known = [&](Byte byte) { return ids_[byte] != kNoId; };
    for (std::size_t at = 0; at < words.size(); ++at) {
      const Text word = text[words[at]];
      Range& place = places[at];
      if (whole_ && wholes[at] != kNoId) {
        ids.push(wholes[at]);
        place = {ids.size() - 1, ids.size()};
      } else if (knows_every_byte_ || std::all_of(word.data, word.end(), is_known)) {
        visit(words[at], place);
      } else {
        place = encode_alone(word, true, ids, scratch);
      }
    }
  }

  // Merges a row of `size` symbols: at once if it is long, and else when `lockstep` runs.
  template <class Symbol>
  void merge(std::size_t size, Symbol symbol, Lockstep& lockstep, Array<Id>& ids, Range& place,
             Pace& pace) const {
    const auto write = [&](std::size_t begin, std::size_t end, Id* out) {
      while (begin < end) *out++ = symbol(begin++);
      return out;
    };
    if (size <= Lockstep::kMaxSymbols) return lockstep.add(write(0, size, lockstep.room()), place);
    place.begin = ids.size();
    Array<Id> part;
    const auto read = [&](std::size_t first, std::size_t count) {
      part.resize(std::min(count, size - first));
      write(first, first + part.size(), part.data());
      return std::span<const Id>(part);
    };
    merges_->merge_long(std::ref(read), ids, pace);
    place.end = ids.size();
  }

  Table merges_;

 private:
  void encode_words(Text text, Words words, bool, Array<Id>& ids, Range* places,
                    Worker& worker) const override {
    Scratch& scratch = worker.scratch;
    Lockstep lockstep(*merges_, scratch);
    sift(text, words, ids, places, scratch, [&](Range word, Range& place) {
      const auto symbol = [&](std::size_t at) { return ids_[text.data[word.begin + at]]; };
      merge(word.end - word.begin, symbol, lockstep, ids, place, scratch.pace);
    });
    lockstep.run(ids);
  }

  ModelPtr spelled_;
  std::array<Id, 256> ids_;
  bool knows_every_byte_;
  std::optional<PieceIndex> whole_;
};

// For words that are whole phrases, which seldom repeat. Merges go lowest rank first, so until one
// can cross a space, the parts between spaces merge as they would alone. A model of those early
// merges caches the parts, and only the late merges are left to do for each phrase.
class PhraseBpe final : public ByteBpe {
 public:
  PhraseBpe(ModelPtr spelled, const Pieces& pieces, Table merges, bool whole_words, Table early,
            SplitterPtr cuts)
      : ByteBpe(spelled, pieces, merges, whole_words),
        parts_(spelled, pieces, early, false, std::move(cuts)),
        has_late_merges_(early != merges) {}

  bool takes_given_ids() const override { return has_late_merges_; }

  // To cache whole phrases pays only if it saves late merges, as in source code.
  void encode(Text text, Words words, bool, Array<Id>& ids, std::size_t* starts,
              Worker& worker) const override {
    if (has_late_merges_) return Model::encode(text, words, true, ids, starts, worker);
    Range places[kBlockWords];
    if (words.size() == 1) {  // it may be too long to copy
      *starts = ids.size();
      return encode_words(text, words, true, ids, places, worker);
    }
    const auto found = worker.scratch.numbers.borrow();
    found->clear();
    encode_words(text, words, true, *found, places, worker);
    found->room(CacheTable::kCopyPadding);
    Id* out = ids.room(found->size() + CacheTable::kCopyPadding);
    for (const auto [begin, end] : std::span(places, words.size())) {
      *starts++ = out - ids.data();
      CacheTable::copy_padded({&(*found)[begin], end - begin}, out);
      out += end - begin;
    }
    ids.end_at(out);
  }

 private:
  void encode_words(Text text, Words words, bool, Array<Id>& ids, Range* places,
                    Worker& worker) const override {
    Range phrases[kBlockWords], *targets[kBlockWords];
    std::size_t count = 0;
    sift(text, words, ids, places, worker.scratch,
         [&](Range word, Range& place) { phrases[count] = word, targets[count++] = &place; });

    const auto symbols = worker.scratch.numbers.borrow();
    symbols->clear();
    std::int64_t starts[kBlockWords + 1];
    if (!worker.inner) worker.inner = std::make_unique<Worker>();
    worker.inner->scratch.pace = Pace([&worker] { worker.scratch.pace.step(Pace::kStride); });
    WordQueue queue(parts_, true, has_late_merges_ ? *symbols : ids, starts, *worker.inner);
    for (const Range& phrase : std::span(phrases, count)) {
      queue.mark();
      queue.take_words(text, {&phrase, 1});
    }
    queue.mark();
    queue.flush();

    Lockstep lockstep(*merges_, worker.scratch);
    for (std::size_t index = 0; index < count; ++index) {
      const std::size_t begin = starts[index], end = starts[index + 1];
      Range& place = *targets[index] = {begin, end};
      const auto symbol = [&](std::size_t at) { return (*symbols)[begin + at]; };
      if (has_late_merges_) merge(end - begin, symbol, lockstep, ids, place, worker.scratch.pace);
    }
    lockstep.run(ids);
  }

  ByteBpe parts_;
  bool has_late_merges_;
};

// Null if they are too few to shorten a phrase much.
Table merges_before(std::uint32_t rank, const Table& merges, std::size_t vocab_size) {
  if (rank == kNoRank) return merges;
  std::vector<Merge> early;
  for (const Merge& merge : merges->all()) {
    if (merge.rank < rank) early.push_back(merge);
  }
  return early.size() < vocab_size / 8 ? nullptr : std::make_shared<MergeTable>(early);
}

}  // namespace

ModelPtr make_byte_bpe(ModelPtr model, const Pieces& pieces, const MergeTable& merges,
                       bool whole_words, bool phrases) {
  const Table table(model, &merges);
  if (phrases) {
    const auto cuts = std::make_shared<SpaceCuts>(pieces, merges);
    if (const Table early = merges_before(cuts->first_late(), table, pieces.size()))
      return std::make_shared<PhraseBpe>(model, pieces, table, whole_words, early, cuts);
  }
  return std::make_shared<ByteBpe>(model, pieces, table, whole_words);
}

}  // namespace tokkit
