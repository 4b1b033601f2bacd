#include "encode/added_tokens.hpp"

#include "text/byte_search.hpp"

namespace tokkit {
namespace {

CharTrie index_spellings(const std::vector<AddedToken>& tokens) {
  std::vector<CharTrie::Key> keys;
  for (const AddedToken& token : tokens) keys.push_back({token.spelling, Id(keys.size())});
  return CharTrie(keys);
}

Byte hash_of_eight(const Byte* at) { return load<std::uint64_t>(at) * 0x9E3779B97F4A7C15 >> 56; }

}  // namespace

AddedTokens::AddedTokens(std::vector<AddedToken> tokens, WordChars word_chars)
    : tokens_(std::move(tokens)),
      word_chars_(std::move(word_chars)),
      trie_(index_spellings(tokens_)) {
  for (const AddedToken& token : tokens_) {
    const Byte first = static_cast<Byte>(token.spelling[0]);
    if (!std::exchange(is_first_byte_[first], true)) first_bytes_.push_back(first);
  }
  std::vector<bool> starts_another(tokens_.size());
  for (const AddedToken& token : tokens_) {
    const Byte *const begin = bytes_of(token.spelling), *const end = begin + token.spelling.size();
    trie_.prefixes(begin, end, [&](Id index, const Byte* key_end) {
      if (key_end < end) starts_another[index] = true;
    });
  }
  guesses_.fill(kNoId);
  for (Id index = tokens_.size(); index--;) {
    const std::string& spelling = tokens_[index].spelling;
    if (spelling.size() >= 8 && !starts_another[index])
      guesses_[hash_of_eight(bytes_of(spelling))] = index;
  }
}

const AddedToken* AddedTokens::longest_at(const Text& text, std::size_t at) const {
  const Id guess = guesses_[hash_of_eight(text.data + at)];
  if (guess != kNoId && text.view().substr(at).starts_with(tokens_[guess].spelling))
    return &tokens_[guess];
  const AddedToken* token = nullptr;
  trie_.prefixes(text.data + at, text.end(),
                 [&](Id index, const Byte*) { token = &tokens_[index]; });
  return token;
}

std::size_t AddedTokens::next_candidate(const Text& text, std::size_t at) const {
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

const AddedToken* AddedTokens::find(const Text& text, std::size_t& at, std::size_t done,
                                    Range& range) const {
  while ((at = next_candidate(text, at)) < text.size) {
    const AddedToken* const token = longest_at(text, at);
    const Byte *begin = text.data + at, *end = begin + (token ? token->spelling.size() : 1);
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
