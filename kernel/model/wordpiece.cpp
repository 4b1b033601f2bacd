// The longest match first. Python twin: stages/wordpiece.py.
#include "model/models.hpp"
#include "text/char_trie.hpp"

namespace tokkit {
namespace {

constexpr std::uint32_t kFirst = 0, kLater = 1;

CharTrie index_pieces(const Pieces& pieces, std::string_view prefix) {
  std::vector<CharTrie::Key> keys;
  for (Id id = 0; id < pieces.size(); ++id) {
    keys.push_back({pieces[id], id, kFirst});
    if (pieces[id].starts_with(prefix))
      keys.push_back({pieces[id].substr(prefix.size()), id, kLater});
  }
  return CharTrie(keys);
}

class WordPiece final : public ModelOf<WordPiece> {
 public:
  WordPiece(const Pieces& pieces, Id unknown, std::string_view prefix, std::size_t max_length)
      : trie_(index_pieces(pieces, prefix)), unknown_(unknown), max_length_(max_length) {}

  template <class Out>
  void run(Text word, Out& out, Scratch& scratch) const {
    const std::size_t before = out.size();
    const bool is_too_long = word.size > max_length_ && count_chars(word.view()) > max_length_;
    std::size_t at = 0;
    for (Id longest = 0; !is_too_long && at < word.size && longest != kNoId; scratch.pace.step(1)) {
      const std::size_t begin = at;
      const auto keep = [&](Id id, const Byte* end) { longest = id, at = end - word.data; };
      longest = kNoId;
      trie_.prefixes(word.data + begin, word.end(), keep, begin ? kLater : kFirst);
      emit(out, longest, begin, at);
    }
    if (at < word.size) {
      out.resize(before);
      emit(out, unknown_, 0, word.size);
    }
  }

 private:
  CharTrie trie_;
  Id unknown_;
  std::size_t max_length_;
};

}  // namespace

ModelPtr make_wordpiece(const Pieces& pieces, Id unknown, std::string_view prefix,
                        std::size_t max_word_length) {
  return std::make_shared<WordPiece>(pieces, unknown, prefix, max_word_length);
}

}  // namespace tokkit
