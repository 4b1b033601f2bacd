#include "encode/added_tokens.hpp"

#include "text/byte_search.hpp"

namespace tokkit {
namespace {

CharTrie index_spellings(const std::vector<AddedToken>& tokens) {
  std::vector<CharTrie::Key> keys;
  for (const AddedToken& token : tokens) keys.push_back({token.spelling, Id(keys.size())});
  return CharTrie(keys);
}

}  // namespace

AddedTokens::AddedTokens(std::vector<AddedToken> tokens, WordChars word_chars)
    : tokens_(std::move(tokens)),
      word_chars_(std::move(word_chars)),
      trie_(index_spellings(tokens_)) {
  for (const AddedToken& token : tokens_) {
    const Byte first = static_cast<Byte>(token.spelling[0]);
    if (!std::exchange(is_first_byte_[first], true)) first_bytes_.push_back(first);
  }
}

std::size_t AddedTokens::next_candidate(Text text, std::size_t at) const {
  if (first_bytes_.size() > 2) {
    while (at < text.size && !is_first_byte_[text.data[at]]) ++at;
    return at;
  }
  for (; at < text.size; at += 64) {
    const std::uint64_t found = where_either(text.data + at, first_bytes_[0], first_bytes_.back());
    if (found) return at + std::countr_zero(found);
  }
  return at;
}

const AddedToken* AddedTokens::find(Text text, std::size_t& at, std::size_t done,
                                    Range& range) const {
  while ((at = next_candidate(text, at)) < text.size) {
    const Byte *begin = text.data + at, *end = begin + 1;
    const AddedToken* token = nullptr;
    trie_.prefixes(begin, text.end(),
                   [&](Id index, const Byte* key_end) { token = &tokens_[index], end = key_end; });
    at = end - text.data;
    if (!token) continue;
    const CharSet& word_chars = word_chars_[token->rescans];
    if (token->single_word &&
        ((begin > text.data && contains(word_chars, char_at(previous_char(begin)))) ||
         (end < text.end() && contains(word_chars, char_at(end))))) {
      if (token->rescans) at = begin + 1 - text.data;
      continue;
    }
    if (token->lstrip) {
      const Byte* floor = text.data + done;
      while (begin > floor && is_whitespace(char_at(previous_char(begin)))) {
        begin = previous_char(begin);
      }
      begin = std::max(begin, floor);
    }
    if (token->rstrip) {
      end = std::max(end, text.data + done);  // the whitespace up to there has been seen
      while (end < text.end() && is_whitespace(char_at(end))) end += char_size(*end);
    }
    range = {std::size_t(begin - text.data), std::size_t(end - text.data)};
    if (token->rescans) at = range.end;
    return token;
  }
  return nullptr;
}

}  // namespace tokkit
