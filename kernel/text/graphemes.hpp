// Extended grapheme clusters. Python twin: text/unicode/segmentation.py.
#pragma once
#include "text/char_classes.hpp"

namespace tokkit {

class Graphemes {
 public:
  // The sets, in order: CR, LF, Control, Extend, ZWJ, Regional_Indicator, Prepend, SpacingMark,
  // L, V, T, LV, LVT, Extended_Pictographic, InCB=Consonant, InCB=Linker and InCB=Extend.
  explicit Graphemes(const std::vector<CharSet>& sets);

  // The end of the cluster that starts at `at`.
  const Byte* cluster_end(const Byte* at, const Byte* end) const;
  // The start of the cluster that holds `at`, given that one starts at `floor`.
  const Byte* cluster_start(const Byte* floor, const Byte* at, const Byte* end) const;

 private:
  CharClasses classes_;
};

}  // namespace tokkit
