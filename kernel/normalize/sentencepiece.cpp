// A charsmap as sentencepiece applies it. Python twin: SentencePieceNormalizer.
#include "normalize/charsmap.hpp"
#include "text/char_trie.hpp"

namespace tokkit {
namespace {

CharTrie index_symbols(const std::vector<std::string>& symbols) {
  std::vector<CharTrie::Key> keys;
  for (const std::string& symbol : symbols) keys.push_back({symbol, 0});
  return CharTrie(keys);
}

class SentencePieceNormalizer final : public Normalizer {
 public:
  SentencePieceNormalizer(std::string_view charsmap, const std::vector<std::string>& symbols,
                          SpaceRules rules)
      : charsmap_(charsmap),
        symbols_(index_symbols(symbols)),
        rules_(rules),
        space_(rules.escape_whitespaces ? "\u2581" : " ") {
    for (const std::string& symbol : symbols) starts_symbol_[static_cast<Byte>(symbol[0])] = true;
    for (int byte = 0; byte < 256; ++byte) {
      is_plain_[byte] = charsmap_.is_inert(static_cast<Byte>(byte)) && !starts_symbol_[byte];
      spelled_[byte] = byte, sizes_[byte] = 1;
    }
    std::memcpy(&spelled_[' '], space_.data(), space_.size());
    sizes_[' '] = static_cast<Byte>(space_.size());
  }

  Text normalize(const Text& text, Buffer& out, Scratch& scratch) const override {
    const bool tidy = rules_.remove_extra_whitespaces;
    const auto place = [&](const Byte* at) {
      return text.spans ? text.span(at - text.data, at - text.data) : Span{};
    };
    const Byte* at = text.data;
    for (; tidy && at < text.end(); scratch.pace.step(1)) {
      const Charsmap::Rule rule = next_part(at, text.end());
      if (rule.replacement != " ") break;
      at = rule.end;
    }
    if (at == text.end()) return text.slice(0, 0);
    if (rules_.add_dummy_prefix && !rules_.whitespace_as_suffix) out.append(space_, place(at));

    for (bool after_space = tidy; at < text.end();) {
      const Byte* const from = at;
      if (!text.spans) at = copy_unchanged(at, text.end(), after_space, out.bytes);
      scratch.pace.step(at - from + 1);
      if (at == text.end()) break;
      auto [end, part] = next_part(at, text.end());
      if (after_space) part.remove_prefix(std::min(part.find_first_not_of(' '), part.size()));
      for (const char& byte : part)
        out.append(byte == ' ' ? space_ : std::string_view(&byte, 1), place(at));
      if (!part.empty()) after_space = tidy && part.back() == ' ';
      at = end;
    }

    Span end = place(text.end());
    while (tidy && out.text().view().ends_with(space_)) {
      out.bytes.resize(out.bytes.size() - space_.size());
      if (!out.aligned) continue;
      end = out.spans[out.bytes.size()];
      out.spans.resize(out.bytes.size());
    }
    if (rules_.add_dummy_prefix && rules_.whitespace_as_suffix) out.append(space_, end);
    if (out.aligned) run_spans_together(out, end.start);
    return out.text();
  }

 private:
  // The next part of the text, with what it becomes.
  Charsmap::Rule next_part(const Byte* at, const Byte* end) const {
    const Byte* kept = nullptr;
    if (starts_symbol_[*at]) symbols_.prefixes(at, end, [&](Id, const Byte* end) { kept = end; });
    if (!kept) {
      if (const Charsmap::Rule rule = charsmap_.longest(at, end); rule.end) return rule;
      kept = at + char_size(*at);
    }
    return {kept, {reinterpret_cast<const char*>(at), static_cast<std::size_t>(kept - at)}};
  }

  // Copies characters up to one that a rule or a symbol may touch, marking spaces on the way.
  const Byte* copy_unchanged(const Byte* at, const Byte* end, bool& after_space,
                             Array<Byte>& bytes) const {
    const Byte* const stop = at + std::min<std::ptrdiff_t>(end - at, 4096);
    Byte* out = bytes.room(3 * (stop - at) + 8);
    const bool tidy = rules_.remove_extra_whitespaces;
    bool drops_space = after_space;
    while (at < stop) {
      const Byte byte = *at;
      if (!is_plain_[byte] || at[1] >= 0x80) {
        if (starts_symbol_[byte] || charsmap_.shortest(at, end).end) break;
      }
      if (byte < 0x80) {
        const bool is_space = byte == ' ';
        std::memcpy(out, &spelled_[byte], 4);
        out += sizes_[byte] & -std::size_t{!(is_space & drops_space)};
        drops_space = is_space & tidy;
        ++at;
      } else {
        std::memcpy(out, at, 4);
        out += char_size(byte), at += char_size(byte);
        drops_space = false;
      }
    }
    bytes.end_at(out);
    after_space = drops_space;
    return at;
  }

  // Each character's span runs to where the next one starts.
  static void run_spans_together(Buffer& out, std::uint32_t end) {
    for (std::size_t at = out.bytes.size(); at--;) {
      out.spans[at].end = end;
      if (!is_continuation(out.bytes[at])) end = out.spans[at].start;
    }
  }

  Charsmap charsmap_;
  CharTrie symbols_;
  SpaceRules rules_;
  std::string_view space_;
  std::array<bool, 256> starts_symbol_{}, is_plain_{};
  std::array<std::uint32_t, 256> spelled_;  // how each ASCII character is written
  std::array<Byte, 256> sizes_;
};

}  // namespace

NormalizerPtr make_sentencepiece_normalizer(std::string_view charsmap,
                                            const std::vector<std::string>& user_defined,
                                            SpaceRules rules) {
  return std::make_shared<SentencePieceNormalizer>(charsmap, user_defined, rules);
}

}  // namespace tokkit
