#include "model/pieces.hpp"

namespace tokkit {

Pieces Pieces::without(std::span<const Id> ids) const {
  std::vector<bool> dropped(size());
  for (const Id id : ids) dropped.at(id) = true;
  Pieces kept;
  for (Id id = 0; id < size(); ++id) kept.add(dropped[id] ? "" : (*this)[id]);
  return kept;
}

std::uint64_t hash_bytes(std::string_view bytes) {
  const Byte* const at = bytes_of(bytes);
  const std::size_t size = bytes.size();
  std::uint64_t hash = size * 0xD6E8FEB86659FD93;
  const auto mix = [&](std::uint64_t part) {
    hash = (hash ^ part) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 32;
  };
  if (size >= 8) {
    for (std::size_t done = 0; done + 8 < size; done += 8) mix(load<std::uint64_t>(at + done));
    mix(load<std::uint64_t>(at + size - 8));
  } else if (size >= 4) {
    mix(load<std::uint32_t>(at) | std::uint64_t{load<std::uint32_t>(at + size - 4)} << 32);
  } else if (size) {
    mix(at[0] | at[size / 2] << 8 | at[size - 1] << 16);
  }
  mix(0);
  return hash;
}

PieceIndex::PieceIndex(Pieces pieces)
    : pieces_(std::move(pieces)), slots_(std::bit_ceil(std::size_t{2} * pieces_.size() + 1)) {
  for (Id id = 0; id < pieces_.size(); ++id) {
    if (pieces_[id].empty()) continue;
    const std::uint64_t hash = hash_bytes(pieces_[id]);
    std::size_t slot = hash;
    while (slots_[slot &= slots_.size() - 1].id != kNoId) ++slot;
    slots_[slot] = {static_cast<std::uint32_t>(hash >> 32), id};
  }
}

void PieceIndex::find_all(Text text, Words words, Id* ids) const {
  const std::size_t mask = slots_.size() - 1;
  std::uint64_t hashes[kBlockWords];
  for (std::size_t at = 0; at < words.size(); ++at) {
    hashes[at] = hash_bytes(text[words[at]].view());
    prefetch(&slots_[hashes[at] & mask]);
  }
  std::size_t likely[kBlockWords], count = 0;
  for (std::size_t at = 0; at < words.size(); ++at) {
    std::size_t slot = hashes[at] & mask;
    while (slots_[slot].id != kNoId && slots_[slot].tag != hashes[at] >> 32) ++slot &= mask;
    if ((ids[at] = slots_[slot].id) == kNoId) continue;
    pieces_.prepare(ids[at]);
    likely[count++] = at;
  }
  for (const std::size_t at : std::span(likely, count)) prefetch(pieces_[ids[at]].data());
  for (const std::size_t at : std::span(likely, count)) {
    const std::string_view word = text[words[at]].view();
    if (pieces_[ids[at]] != word) ids[at] = find(word);
  }
}

Id PieceIndex::find(std::string_view piece) const {
  const std::uint64_t hash = hash_bytes(piece);
  for (std::size_t at = hash;; ++at) {
    const Slot slot = slots_[at &= slots_.size() - 1];
    if (slot.id == kNoId || (slot.tag == hash >> 32 && pieces_[slot.id] == piece)) return slot.id;
  }
}

CharIds::CharIds(const Pieces& pieces) {
  for (Id id = 0; id < pieces.size(); ++id) {
    const Byte* piece = bytes_of(pieces[id]);
    if (!pieces[id].empty() && pieces[id].size() == char_size(*piece)) set(char_at(piece), id);
  }
}

void CharIds::set(char32_t point, Id id) {
  if (point >= ids_.size()) ids_.resize(point + 1, kNoId);
  ids_[point] = id;
}

}  // namespace tokkit
