// sentencepiece's precompiled rules. Python twins: stages/sentencepiece/{charsmap,normalizers}.py.
#pragma once
#include <array>
#include <string>
#include <vector>

#include "normalize/normalizer.hpp"

namespace tokkit {

// A double-array trie over UTF-8 keys. Any data is safe to walk: a damaged part matches nothing.
class Charsmap {
 public:
  struct Rule {
    const Byte* end = nullptr;  // of the key; null if there is none
    std::string_view replacement;
  };

  // Empty data holds no rule.
  explicit Charsmap(std::string_view data);

  Rule shortest(const Byte* at, const Byte* end) const { return walk<true>(at, end); }
  Rule longest(const Byte* at, const Byte* end) const { return walk<false>(at, end); }

  // Whether `byte` is ASCII that starts no key, as long as ASCII follows it.
  bool is_inert(Byte byte) const { return is_inert_[byte]; }

 private:
  static constexpr std::uint32_t kLabel = 0x800000FF, kEndsKey = 0x100, kValue = 0x7FFFFFFF;
  static constexpr std::ptrdiff_t kMaxKeyBytes = 256;

  static std::uint32_t offset(std::uint32_t unit) { return (unit >> 10) << (unit & 0x200 ? 8 : 0); }

  // Moves `node` along `byte` and returns the unit passed, or 0.
  std::uint32_t step(std::uint32_t& node, Byte byte) const {
    const std::uint32_t at = node ^ byte;
    if (at >= units_.size() || (units_[at] & kLabel) != byte || !byte) return 0;
    node = at ^ offset(units_[at]);
    return units_[at];
  }

  template <bool kShortest>
  Rule walk(const Byte* at, const Byte* end) const {
    Rule found;
    std::uint32_t node = root_;
    for (const Byte* stop = at + std::min(end - at, kMaxKeyBytes); at < stop;) {
      const std::uint32_t unit = step(node, *at++);
      if (!unit) break;
      if (!(unit & kEndsKey) || (at < end && is_continuation(*at))) continue;
      if (const char* replacement = replacement_at(node)) found = {at, replacement};
      if (kShortest && found.end) break;
    }
    return found;
  }

  const char* replacement_at(std::uint32_t node) const {
    const std::size_t start = node < units_.size() ? units_[node] & kValue : kValue;
    return start < starts_text_.size() && starts_text_[start] ? &strings_[start] : nullptr;
  }

  std::vector<std::uint32_t> units_;
  std::uint32_t root_ = 0;
  std::string strings_;
  std::vector<bool> starts_text_;  // whether valid UTF-8 runs from there to a NUL
  std::array<bool, 256> is_inert_{};
};

struct SpaceRules {
  bool add_dummy_prefix, remove_extra_whitespaces, escape_whitespaces, whitespace_as_suffix;
};

NormalizerPtr make_sentencepiece_normalizer(std::string_view charsmap,
                                            const std::vector<std::string>& user_defined,
                                            SpaceRules rules);

// `graphemes` are the sets that text/graphemes.hpp names.
NormalizerPtr make_precompiled(std::string_view charsmap, const std::vector<CharSet>& graphemes);

}  // namespace tokkit
