// BPE from a list of merges, and from ranks. Python twins: stages/bpe.py.
#include <numeric>

#include "model/byte_bpe.hpp"
#include "model/marker_cuts.hpp"
#include "model/models.hpp"
#include "model/symbol_row.hpp"

namespace tokkit {
namespace {

class MergeBpe final : public Model {
 public:
  MergeBpe(const Pieces& pieces, std::span<const Merge> merges, Fallback fallback,
           MergeSettings settings, bool spelled)
      : chars_(pieces),
        merges_(merges),
        fallback_(std::move(fallback)),
        settings_(std::move(settings)) {
    has_affixes_ = !settings_.prefix.empty() || !settings_.suffix.empty() ||
                   settings_.separate_suffix != kNoId;
    if (!has_affixes_ && !spelled && !settings_.ignore_merges) {
      precut_ = make_marker_cuts(pieces, true);
    }
    if (has_affixes_ || settings_.ignore_merges) index_ = PieceIndex(pieces.without({}));
  }

  bool has_affixes() const { return has_affixes_; }
  const MergeTable& merges() const { return merges_; }

  void tokenize(Text word, Array<Match>& matches, Scratch& scratch) const override {
    if (const Id whole = find_whole(word); whole != kNoId)
      return matches.push({whole, 0, word.size});
    const auto symbols = scratch.numbers.borrow();
    const auto ends = scratch.wide_numbers.borrow();
    symbols->clear(), ends->clear();
    for_each_symbol(word, word.data, word.end(), scratch.pace, [&](Id id, std::size_t size) {
      symbols->push(id);
      ends->push((ends->empty() ? 0 : ends->back()) + size);
    });
    std::size_t begin = 0;
    const auto read = [&](std::size_t first, std::size_t count) {
      return std::span<const Id>(*symbols).subspan(first, std::min(count, symbols->size() - first));
    };
    merges_.apply(read, scratch.pace, [&](Merged token) {
      const std::size_t end = (*ends)[token.end - 1];
      matches.push(in_characters(word, {token.id, std::exchange(begin, end), end}));
    });
  }

 private:
  void encode_word(Text word, Array<Id>& ids, Scratch& scratch) const override {
    if (const Id whole = find_whole(word); whole != kNoId) return ids.push(whole);
    SymbolRow symbols(word, scratch, [&](const Byte* at, const Byte* stop, Array<Id>& out) {
      return for_each_symbol(word, at, stop, scratch.pace,
                             [&](Id id, std::size_t) { out.push(id); });
    });
    merges_.append_ids(symbols, ids, scratch.pace);
  }

  void encode_words(Text text, Words words, bool spelled, Array<Id>& ids, Range* places,
                    Worker& worker) const override {
    const auto write_symbols = [&](Text word, Id* out) -> Id* {
      if (spelled || has_affixes_) return nullptr;
      if ((*out = find_whole(word)) != kNoId) return out + 1;
      for_each_symbol(word, word.data, word.end(), worker.scratch.pace,
                      [&](Id id, std::size_t) { *out++ = id; });
      return out;
    };
    merge_words(merges_, write_symbols, text, words, spelled, ids, places, worker.scratch);
  }

  Id find_whole(Text word) const {
    return settings_.ignore_merges ? index_.find(word.view()) : kNoId;
  }

  // Calls `visit(id, size)` for the word before any merge, from `at` to `stop`, and on to the end
  // of any unknown text there. Returns where it stopped.
  template <class Visit>
  const Byte* for_each_symbol(Text word, const Byte* at, const Byte* stop, Pace& pace,
                              Visit visit) const {
    std::size_t unknown = 0;  // the size of an unknown token that is still held back
    std::string marked;
    for (; at < stop || (unknown && at < word.end()); pace.step(1)) {
      const Byte* const start = at;
      Id id = chars_[next_char(at)];
      const std::size_t size = at - start;
      std::string_view piece(reinterpret_cast<const char*>(start), size);
      if (has_affixes_ && (at == word.end() || !settings_.prefix.empty())) {
        marked.assign(start == word.data ? "" : settings_.prefix).append(piece);
        if (at == word.end() && settings_.separate_suffix == kNoId) marked += settings_.suffix;
        id = index_.find(piece = marked);
      }
      if (id != kNoId) {
        if (unknown) visit(fallback_.unknown, std::exchange(unknown, 0));
        visit(id, size);
      } else if (fallback_.can_spell(piece)) {
        for (const Byte byte : piece) visit(fallback_.bytes[byte], 1);
      } else if (fallback_.unknown != kNoId) {
        if (unknown && !settings_.fuse_unknown) visit(fallback_.unknown, std::exchange(unknown, 0));
        unknown += size;
      }
    }
    if (unknown) visit(fallback_.unknown, unknown);
    if (at == word.end() && settings_.separate_suffix != kNoId) visit(settings_.separate_suffix, 0);
    return at;
  }

  // Widens a range to the characters that it touches.
  static Match in_characters(Text word, Match match) {
    if (match.begin >= word.size) return {match.id, word.size, word.size};
    match.end = match.end ? std::min(match.end, word.size) : word.size;
    while (is_continuation(word.data[match.begin])) --match.begin;
    while (match.end < word.size && is_continuation(word.data[match.end])) ++match.end;
    return match;
  }

  CharIds chars_;
  MergeTable merges_;
  Fallback fallback_;
  MergeSettings settings_;
  bool has_affixes_;
  PieceIndex index_;
};

class RankBpe final : public ModelOf<RankBpe> {
 public:
  explicit RankBpe(Pieces pieces)
      : index_(std::move(pieces)), chars_(index_.pieces()), merges_(ranked_by_id()) {}

  template <class Out>
  void run(Text word, Out& out, Scratch& scratch) const {
    if (const Id whole = index_.find(word.view()); whole != kNoId) {
      return emit(out, whole, 0, word.size);
    }
    SymbolRow symbols(word, scratch, [&](const Byte* at, const Byte* stop, Array<Id>& row) {
      for (; at < stop; scratch.pace.step(1)) row.push(chars_[next_char(at)]);
      return at;
    });
    std::size_t at = 0;
    merges_.apply(symbols, scratch.pace, [&](Merged token) {
      if (token.id >= index_.pieces().size()) throw Untokenizable{to_utf8(char_at(word.data + at))};
      const std::size_t begin = at;
      emit(out, token.id, begin, at += index_.pieces()[token.id].size());
    });
  }

  const Pieces& pieces() const { return index_.pieces(); }
  const MergeTable& merges() const { return merges_; }

 private:
  std::vector<Merge> ranked_by_id() {
    std::vector<std::uint32_t> ranks(index_.pieces().size());
    std::iota(ranks.begin(), ranks.end(), 0);
    return concatenations(index_, ranks, chars_);
  }

  PieceIndex index_;
  CharIds chars_;
  MergeTable merges_;
};

}  // namespace

ModelPtr make_merge_bpe(Pieces pieces, std::span<const Merge> merges, Fallback fallback,
                        MergeSettings settings, bool spelled, bool phrases) {
  const auto model =
      std::make_shared<MergeBpe>(pieces, merges, std::move(fallback), settings, spelled);
  if (!spelled || model->has_affixes()) return model;
  return make_byte_bpe(model, pieces, model->merges(), settings.ignore_merges, phrases);
}

ModelPtr make_rank_bpe(Pieces pieces, bool spelled, bool phrases) {
  const auto model = std::make_shared<RankBpe>(std::move(pieces));
  return spelled ? make_byte_bpe(model, model->pieces(), model->merges(), true, phrases) : model;
}

}  // namespace tokkit
