// sentencepiece's BPE, word and character models. Python twins: stages/sentencepiece/models.py.
#include <numeric>

#include "model/marker_cuts.hpp"
#include "model/spell_unknown.hpp"
#include "model/symbol_row.hpp"
#include "text/char_trie.hpp"

namespace tokkit {
namespace {

// Reads a word as user-defined symbols and single characters.
class SymbolReader {
 public:
  explicit SymbolReader(std::vector<UserSymbol> symbols)
      : symbols_(std::move(symbols)), trie_(keys()) {}

  // The id of the symbol at `at`, which then moves past it; else kNoId.
  Id take_symbol(const Byte*& at, const Byte* end) const {
    if (symbols_.empty()) return kNoId;
    const UserSymbol* longest = nullptr;
    trie_.prefixes(at, end, [&](Id index, const Byte*) { longest = &symbols_[index]; });
    if (!longest || longest->id == kNoId) return kNoId;
    at += longest->text.size();
    return longest->id;
  }

 private:
  std::vector<CharTrie::Key> keys() const {
    std::vector<CharTrie::Key> keys;
    for (const UserSymbol& symbol : symbols_) keys.push_back({symbol.text, Id(keys.size())});
    return keys;
  }

  std::vector<UserSymbol> symbols_;
  CharTrie trie_;
};

// 0 for the highest score; equal scores share a rank.
std::vector<std::uint32_t> ranks_of(std::span<const double> scores) {
  std::vector<std::uint32_t> order(scores.size()), ranks(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](Id a, Id b) { return scores[a] > scores[b]; });
  for (std::size_t at = 1; at < order.size(); ++at) {
    ranks[order[at]] = ranks[order[at - 1]] + (scores[order[at]] != scores[order[at - 1]]);
  }
  return ranks;
}

class ScoredBpe final : public ModelOf<ScoredBpe> {
 public:
  ScoredBpe(Pieces pieces, std::span<const double> scores, const std::vector<UserSymbol>& symbols,
            UnusedParts unused, Fallback fallback, bool spelled)
      : index_(std::move(pieces)),
        chars_(index_.pieces()),
        merges_(merges_between(scores, symbols)),
        reader_(symbols),
        unused_(std::move(unused)),
        fallback_(std::move(fallback)) {
    // A hidden symbol is no piece here, yet it still shadows the shorter ones.
    const auto may_cross = [](const UserSymbol& symbol) {
      return symbol.id == kNoId && symbol.text.find(kMarker, 1) != std::string::npos;
    };
    if (!spelled && !unused_.contains(index_.find(kMarker)) &&
        std::ranges::none_of(symbols, may_cross)) {
      precut_ = make_marker_cuts(index_.pieces(), false);
    }
  }

  template <class Out>
  void run(Text word, Out& out, Scratch& scratch) const {
    SymbolRow symbols(word, scratch, [&](const Byte* at, const Byte* stop, Array<Id>& row) {
      for (; at < stop; scratch.pace.step(1)) row.push(next_symbol(at, word.end()));
      return at;
    });
    const Pieces& pieces = index_.pieces();
    UnknownSpeller speller(word, fallback_, out);
    merges_.apply(symbols, scratch.pace, [&](Merged token) {
      if (token.id >= pieces.size()) return speller.add(kNoId, char_size(*speller.next()));
      const auto parts = unused_.find(token.id);
      if (parts == unused_.end()) return speller.add(token.id, pieces[token.id].size());
      for (const auto& [id, size] : parts->second) speller.add(id, size);
    });
  }

 private:
  void encode_words(Text text, Words words, bool spelled, Array<Id>& ids, Range* places,
                    Worker& worker) const override {
    const auto write_symbols = [&](Text word, Id* out) -> Id* {
      if (spelled || !unused_.empty()) return nullptr;
      for (const Byte* at = word.data; at < word.end();) {
        if ((*out++ = next_symbol(at, word.end())) >= index_.pieces().size()) return nullptr;
      }
      return out;
    };
    merge_words(merges_, write_symbols, text, words, spelled, ids, places, worker.scratch);
  }

  Id next_symbol(const Byte*& at, const Byte* end) const {
    const Id symbol = reader_.take_symbol(at, end);
    return symbol != kNoId ? symbol : chars_[next_char(at)];
  }

  std::vector<Merge> merges_between(std::span<const double> scores,
                                    const std::vector<UserSymbol>& symbols) {
    std::vector<bool> is_symbol(scores.size());
    for (const UserSymbol& symbol : symbols) {
      if (symbol.id != kNoId) is_symbol.at(symbol.id) = true;
    }
    const auto stays_alone = [&](Id id) { return id < is_symbol.size() && is_symbol[id]; };
    std::vector<Merge> merges = concatenations(index_, ranks_of(scores), chars_);
    std::erase_if(merges, [&](Merge m) { return stays_alone(m.left) || stays_alone(m.right); });
    return merges;
  }

  PieceIndex index_;
  CharIds chars_;
  MergeTable merges_;
  SymbolReader reader_;
  UnusedParts unused_;
  Fallback fallback_;
};

class SentencePieceLookup final : public ModelOf<SentencePieceLookup> {
 public:
  SentencePieceLookup(Pieces pieces, bool by_word, const std::vector<UserSymbol>& symbols,
                      Fallback fallback)
      : index_(std::move(pieces)),
        by_word_(by_word),
        reader_(symbols),
        fallback_(std::move(fallback)) {}

  template <class Out>
  void run(Text word, Out& out, Scratch& scratch) const {
    UnknownSpeller speller(word, fallback_, out);
    for (std::size_t begin = 0, end; begin < word.size; begin = end, scratch.pace.step(4)) {
      end = by_word_ ? std::min(word.view().find(kMarker, begin + 1), word.size)
                     : char_end(word, begin);
      speller.add(index_.find(word.slice(begin, end).view()), end - begin);
    }
  }

 private:
  std::size_t char_end(Text word, std::size_t begin) const {
    const Byte* at = word.data + begin;
    if (reader_.take_symbol(at, word.end()) == kNoId) at += char_size(*at);
    return at - word.data;
  }

  PieceIndex index_;
  bool by_word_;
  SymbolReader reader_;
  Fallback fallback_;
};

}  // namespace

ModelPtr make_scored_bpe(Pieces pieces, std::span<const double> scores,
                         const std::vector<UserSymbol>& symbols, UnusedParts unused,
                         Fallback fallback, bool spelled) {
  if (scores.size() != pieces.size()) throw std::invalid_argument("one score for each piece");
  return std::make_shared<ScoredBpe>(std::move(pieces), scores, symbols, std::move(unused),
                                     std::move(fallback), spelled);
}

ModelPtr make_sentencepiece_lookup(Pieces pieces, bool by_word,
                                   const std::vector<UserSymbol>& symbols, Fallback fallback) {
  return std::make_shared<SentencePieceLookup>(std::move(pieces), by_word, symbols,
                                               std::move(fallback));
}

}  // namespace tokkit
