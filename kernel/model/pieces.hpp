// A vocabulary, and ways to look things up in it.
#pragma once
#include <span>
#include <string_view>
#include <vector>

#include "split/splitter.hpp"
#include "support/simd.hpp"

namespace tokkit {

// The text of each id. It is empty where the id is unused, or where no text may match it.
class Pieces {
 public:
  void add(std::string_view piece) {
    bytes_.append(bytes_of(piece), piece.size());
    starts_.push_back(bytes_.size());
  }
  // A copy in which `ids` are empty.
  Pieces without(std::span<const Id> ids) const;

  Id size() const { return static_cast<Id>(starts_.size() - 1); }
  std::string_view operator[](Id id) const {
    return {reinterpret_cast<const char*>(bytes_.data()) + starts_[id],
            starts_[id + 1] - starts_[id]};
  }
  // Asks for the memory that `operator[]` reads.
  void prepare(Id id) const { prefetch(&starts_[id]); }

 private:
  Array<Byte> bytes_;
  std::vector<std::size_t> starts_{0};
};

std::uint64_t hash_bytes(std::string_view bytes);

// The id of each piece.
class PieceIndex {
 public:
  explicit PieceIndex(Pieces pieces = {});

  // kNoId if there is no such piece.
  Id find(std::string_view piece) const;
  // `find` for each word, in passes, so that the waits for memory overlap.
  void find_all(Text text, Words words, Id* ids) const;
  const Pieces& pieces() const { return pieces_; }

 private:
  struct Slot {
    std::uint32_t tag;
    Id id = kNoId;
  };
  Pieces pieces_;
  std::vector<Slot> slots_;
};

// An id for some characters, and kNoId for the rest.
class CharIds {
 public:
  // Holds the pieces of one character.
  explicit CharIds(const Pieces& pieces);

  Id operator[](char32_t point) const { return point < ids_.size() ? ids_[point] : kNoId; }
  void set(char32_t point, Id id);

 private:
  std::vector<Id> ids_;
};

}  // namespace tokkit
