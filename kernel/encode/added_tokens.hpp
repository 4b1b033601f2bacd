// Finds added tokens: leftmost, then longest. Python twin: stages/added_tokens.py.
#pragma once
#include <array>
#include <string>
#include <vector>

#include "text/char_classes.hpp"
#include "text/char_trie.hpp"

namespace tokkit {

struct AddedToken {
  std::string spelling;
  Id id;
  bool single_word, lstrip, rstrip, rescans;
};

// The word characters that `single_word` looks for, without and with `rescans`.
using WordChars = std::array<CharSet, 2>;

class AddedTokens {
 public:
  AddedTokens(std::vector<AddedToken> tokens, WordChars word_chars);

  // Calls `visit(id, range)` for each token, and with kNoId for each stretch between them.
  template <class Visit>
  void split(const Text& text, Visit visit) const {
    std::size_t done = 0;
    if (!tokens_.empty()) {
      Range range;
      for (std::size_t at = 0; const AddedToken* token = find(text, at, done, range);) {
        if (done < range.begin) visit(kNoId, Range{done, range.begin});
        if (range.begin < range.end) visit(token->id, range);
        done = range.end;
      }
    }
    if (done < text.size) visit(kNoId, Range{done, text.size});
  }

 private:
  // The next token from `at`, which moves past it. `range` includes the whitespace it swallows.
  const AddedToken* find(const Text& text, std::size_t& at, std::size_t done, Range& range) const;
  std::size_t next_candidate(const Text& text, std::size_t at) const;
  // The longest token that starts at `at`, or null.
  const AddedToken* longest_at(const Text& text, std::size_t at) const;

  std::vector<AddedToken> tokens_;
  WordChars word_chars_;
  CharTrie trie_;
  std::array<bool, 256> is_first_byte_{};
  std::vector<Byte> first_bytes_;
  // By a hash of eight bytes: a token that starts with them and is the start of no other, or kNoId.
  // One comparison then finds a chat's marks, where the trie takes a step for each character.
  std::array<Id, 256> guesses_;
};

}  // namespace tokkit
