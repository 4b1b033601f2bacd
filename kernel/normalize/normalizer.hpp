// Normalizers. Python twins: stages/normalizers.py.
#pragma once
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "text/char_classes.hpp"
#include "text/finder.hpp"

namespace tokkit {

// Immutable, so threads may share one.
class Normalizer {
 public:
  virtual ~Normalizer() = default;
  // Returns a part of `text`, or all that it wrote into `out`, which arrives started.
  virtual Text normalize(const Text& text, Buffer& out, Scratch& scratch) const = 0;
};

// A normalizer that may be run on parts of a text: a cut between two characters changes nothing
// unless the first reaches forward and the second reaches back.
class LocalNormalizer : public Normalizer {
 public:
  virtual bool is_per_character() const { return true; }
  virtual bool reaches_forward(char32_t) const { return false; }
  virtual bool reaches_back(char32_t) const { return false; }
};

using NormalizerPtr = std::shared_ptr<Normalizer>;

// Runs the normalizers in turn. The result lies in `text` or in one of the two buffers.
Text normalize_all(std::span<const NormalizerPtr> normalizers, const Text& text, Buffer& one,
                   Buffer& other, Scratch& scratch);

// The same results, with each run of local normalizers fused into one table of characters.
std::vector<NormalizerPtr> fuse_local(const std::vector<NormalizerPtr>& normalizers);

// Each character is replaced, else dropped, else put between spaces, else kept.
NormalizerPtr make_char_map(const std::vector<std::pair<std::uint32_t, std::string>>& replaced,
                            CharSet dropped, CharSet spaced);
NormalizerPtr make_spell_bytes();
NormalizerPtr make_strip(bool left, bool right);
NormalizerPtr make_prepend(std::string prefix);
NormalizerPtr make_replace(FinderPtr finder, std::string replacement);

// Hangul is left out of these tables. With no compositions, the form is a decomposed one.
struct FormTables {
  std::vector<std::pair<std::uint32_t, std::uint8_t>> combining_classes;
  std::vector<std::pair<std::uint32_t, std::vector<std::uint32_t>>> decompositions;
  std::vector<std::pair<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t>> compositions;
};
NormalizerPtr make_unicode_form(const FormTables& tables);

}  // namespace tokkit
