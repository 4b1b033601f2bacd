#include "read/lines.hpp"
#include "text/byte_masks.hpp"

namespace tokkit {
namespace {

struct Check {
  std::size_t lines = 0;
  Mask faults = 0;
  Mask owed = 0;  // the continuation bytes that the next 64 must start with

  // Takes 64 bytes, and looks at one more.
  template <class Masks>
  void step(const Byte* at) {
    lines += std::popcount(Masks::between(at, '\n', '\n'));
    const Mask high = Masks::between(at, 0x80, 0xFF);
    if (!(high | owed)) return;
    const Mask continuations = Masks::between(at, 0x80, 0xBF), two = Masks::between(at, 0xC2, 0xF4),
               three = Masks::between(at, 0xE0, 0xF4), four = Masks::between(at, 0xF0, 0xF4);
    faults |= high ^ (continuations | two);
    faults |= continuations ^ (owed | two << 1 | three << 2 | four << 3);
    owed = two >> 63 | three >> 62 | four >> 61;
    // Forms that are too long, surrogates, and what lies past U+10FFFF.
    const auto is = [&](Byte lead) { return Masks::between(at, lead, lead); };
    const Mask below_a0 = Masks::between(at + 1, 0x80, 0x9F);
    faults |= (is(0xE0) & below_a0) | (is(0xED) & ~below_a0);
    if (!four) return;
    const Mask below_90 = Masks::between(at + 1, 0x80, 0x8F);
    faults |= (is(0xF0) & below_90) | (is(0xF4) & ~below_90);
  }
};

}  // namespace

std::optional<std::size_t> count_lines(std::string_view data) {
  Check check;
  with_masks([&]<class Masks>(Masks) {
    std::size_t done = 0;
    for (; done + 64 < data.size(); done += 64) check.step<Masks>(bytes_of(data) + done);
    Byte last[65] = {};
    std::copy(data.begin() + done, data.end(), last);
    check.step<Masks>(last);
  });
  if (check.faults | check.owed) return std::nullopt;
  return check.lines;
}

}  // namespace tokkit
