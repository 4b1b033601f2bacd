#include "text/graphemes.hpp"

namespace tokkit {
namespace {

// The low half of a class is one of these, and the high half any of the flags below.
enum Kind : Byte {
  kOther,
  kCr,
  kLf,
  kControl,
  kExtend,
  kZwj,
  kRegional,
  kPrepend,
  kSpacingMark,
  kL,
  kV,
  kT,
  kLv,
  kLvt,
  kKinds
};
enum : Byte { kPicture = 16, kConsonant = 32, kLinker = 64, kLinkExtend = 128 };

Kind kind_of(Byte bits) { return static_cast<Kind>(bits & 15); }
bool is_control(Kind kind) { return kind == kCr || kind == kLf || kind == kControl; }

// The rules that look no further than two neighbours.
bool always_joins(Kind before, Kind after) {
  if (is_control(before) || is_control(after)) return before == kCr && after == kLf;
  if (before == kPrepend || after == kExtend || after == kZwj || after == kSpacingMark) return true;
  if (before == kL) return after == kL || after == kV || after == kLv || after == kLvt;
  if (before == kLv || before == kV) return after == kV || after == kT;
  return (before == kLvt || before == kT) && after == kT;
}

bool may_join(Byte before, Byte after) {
  return always_joins(kind_of(before), kind_of(after)) ||
         (kind_of(before) == kRegional && kind_of(after) == kRegional) ||
         (kind_of(before) == kZwj && (after & kPicture)) ||
         ((before & (kLinker | kLinkExtend)) && (after & kConsonant));
}

}  // namespace

Graphemes::Graphemes(const std::vector<CharSet>& sets) {
  if (sets.size() != kKinds - 1 + 4) throw std::invalid_argument("the grapheme classes");
  for (std::size_t at = 0; at < sets.size(); ++at) {
    const Byte bits = static_cast<Byte>(at + 1 < kKinds ? at + 1 : kPicture << (at + 1 - kKinds));
    for (const auto& [first, last] : sets[at]) classes_.add(first, last, bits);
  }
}

const Byte* Graphemes::cluster_end(const Byte* at, const Byte* end) const {
  bool in_picture = false, picture_joins = false, in_conjunct = false, is_linked = false;
  bool odd_regional = false;
  for (Byte before = classes_[next_char(at)]; at < end; before = classes_[next_char(at)]) {
    const Kind kind = kind_of(before);
    picture_joins = in_picture && kind == kZwj;
    in_picture = (before & kPicture) || (in_picture && kind == kExtend);
    const bool continues = in_conjunct && (before & (kLinker | kLinkExtend));
    is_linked = continues && (is_linked || (before & kLinker));
    in_conjunct = continues || (before & kConsonant);
    odd_regional = kind == kRegional && !odd_regional;

    const Byte after = classes_[char_at(at)];
    if (!(always_joins(kind, kind_of(after)) || (picture_joins && (after & kPicture)) ||
          (is_linked && (after & kConsonant)) || (odd_regional && kind_of(after) == kRegional))) {
      break;
    }
  }
  return at;
}

const Byte* Graphemes::cluster_start(const Byte* floor, const Byte* at, const Byte* end) const {
  const Byte* start = at;
  while (start > floor &&
         may_join(classes_[char_at(previous_char(start))], classes_[char_at(start)])) {
    start = previous_char(start);
  }
  for (const Byte* next; start < at && (next = cluster_end(start, end)) <= at;) start = next;
  return start;
}

}  // namespace tokkit
