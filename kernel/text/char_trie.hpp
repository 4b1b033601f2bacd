// A trie over code points, so that a Korean or Chinese character is one step, not three.
#pragma once
#include <string_view>

#include "support/memory.hpp"
#include "support/simd.hpp"
#include "text/text.hpp"

namespace tokkit {

// The nodes lie in a hash table, each placed by a hash of its whole path. So the address of the
// next node does not wait for the last one to arrive from memory, and building needs no sorting.
class CharTrie {
 public:
  struct Node {
    std::uint32_t parent;  // 0 in an empty slot
    char32_t point;
    Id id;                   // kNoId unless a key ends here
    std::uint32_t children;  // a one-word Bloom filter of the next characters
  };

  // A place in the trie. Keys under different roots, which are small numbers, are kept apart.
  struct Cursor {
    explicit Cursor(std::uint32_t root = 0) : node(~root), hash(root) {}
    std::uint32_t node;
    std::uint64_t hash;
  };

  struct Key {
    std::string_view text;
    Id id;
    std::uint32_t root = 0;
  };

  // Empty keys are left out.
  explicit CharTrie(std::span<const Key> keys);

  // Moves `cursor` along `point`, or returns null.
  const Node* step(Cursor& cursor, char32_t point) const {
    cursor.hash = extend(cursor.hash, point);
    for (std::size_t slot = cursor.hash >> shift_;; slot = (slot + 1) & mask_) {
      const Node& node = nodes()[slot];
      if (node.parent == cursor.node && node.point == point) {
        cursor.node = static_cast<std::uint32_t>(slot + 1);
        return &node;
      }
      if (node.parent == 0) return nullptr;
    }
  }

  // Asks for the nodes of the first few characters from each of `points` on.
  void prefetch_paths(std::span<const std::uint32_t> points) const {
    for (std::size_t start = 0; start + 1 < points.size(); ++start) {
      std::uint64_t hash = extend(0, points[start]);
      for (std::size_t at = start + 1; at < start + 4; ++at) {
        hash = extend(hash, points[std::min(at, points.size() - 1)]);
        prefetch(nodes() + (hash >> shift_));
      }
    }
  }

  // False only if `node` surely has no such child.
  static bool may_lead_to(const Node& node, char32_t point) {
    return node.children >> (point & 31) & 1;
  }

  // Calls `visit(id, end)` for each key that starts at `at`, shortest first.
  template <class Visit>
  void prefixes(const Byte* at, const Byte* end, Visit visit, std::uint32_t root = 0) const {
    Cursor cursor(root);
    for (const Node* node = nullptr; at < end;) {
      const char32_t point = next_char(at);
      if (node && !may_lead_to(*node, point)) return;
      if (!(node = step(cursor, point))) return;
      if (node->id != kNoId) visit(node->id, at);
    }
  }

 private:
  static std::uint64_t extend(std::uint64_t hash, char32_t point) {
    return (std::rotl(hash, 26) + point + 1) * 0x9E3779B97F4A7C15;
  }
  Node* nodes() const { return static_cast<Node*>(table_.data()); }
  bool fill(std::span<const Key> keys, int bits);

  Block table_;
  int shift_ = 0;
  std::size_t mask_ = 0;
};

}  // namespace tokkit
