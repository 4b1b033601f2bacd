#include "text/char_trie.hpp"

#include <stdexcept>

namespace tokkit {

CharTrie::CharTrie(std::span<const Key> keys) {
  // Vocabularies have two or three nodes for each key.
  int bits = static_cast<int>(std::bit_width(keys.size() * 4 + 16));
  while (!fill(keys, bits)) {
    if (++bits > 31) throw std::length_error("too many pieces");
  }
}

bool CharTrie::fill(std::span<const Key> keys, int bits) {
  table_ = Block::zeroed(sizeof(Node) << bits);
  shift_ = 64 - bits;
  mask_ = (std::size_t{1} << bits) - 1;
  std::size_t room = mask_ / 8 * 5;
  for (const Key& key : keys) {
    Cursor cursor(key.root);
    Node* node = nullptr;
    for (const Byte *at = bytes_of(key.text), *end = at + key.text.size(); at < end;) {
      const char32_t point = next_char(at);
      if (node) node->children |= std::uint32_t{1} << (point & 31);
      if (!step(cursor, point)) {
        if (room-- == 0) return false;
        std::size_t slot = cursor.hash >> shift_;
        while (nodes()[slot].parent) slot = (slot + 1) & mask_;
        nodes()[slot] = {cursor.node, point, kNoId, 0};
        cursor.node = static_cast<std::uint32_t>(slot + 1);
      }
      node = &nodes()[cursor.node - 1];
    }
    if (node) node->id = key.id;
  }
  return true;
}

}  // namespace tokkit
