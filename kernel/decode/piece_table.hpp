// The bytes that each id decodes to. engine/native/decoder.py gets them from the decoders.
#pragma once
#include <span>
#include <string_view>
#include <vector>

#include "text/text.hpp"

namespace tokkit {

class PieceTable {
 public:
  void add(std::string_view bytes) {
    Entry& entry = entries_.emplace_back();
    if (bytes.size() <= sizeof entry.bytes) {
      entry.size = static_cast<Byte>(bytes.copy(entry.bytes, bytes.size()));
    } else {
      const std::size_t index = long_.size();
      std::memcpy(entry.bytes, &index, sizeof index);
      long_.emplace_back(bytes);
    }
  }

  std::string_view operator[](Id id) const {
    const Entry& entry = entries_[id];
    if (entry.size == kLong) return long_[load<std::size_t>(entry.bytes)];
    return {entry.bytes, entry.size};
  }

  // Every id has been added.
  void write(std::span<const Id> ids, Array<Byte>& bytes) const {
    constexpr std::size_t kStretch = 256;
    for (; !ids.empty(); ids = ids.subspan(std::min(ids.size(), kStretch))) {
      Byte* out = bytes.room(kStretch * sizeof(Entry));
      for (const Id id : ids.first(std::min(ids.size(), kStretch))) {
        const Entry& entry = entries_[id];
        if (entry.size != kLong) [[likely]] {
          std::memcpy(out, &entry, sizeof entry);
          out += entry.size;
        } else {
          const std::string& piece = long_[load<std::size_t>(entry.bytes)];
          bytes.end_at(out);
          bytes.append(bytes_of(piece), piece.size());
          out = bytes.room(kStretch * sizeof(Entry));
        }
      }
      bytes.end_at(out);
    }
  }

 private:
  static constexpr Byte kLong = 0xFF;
  struct Entry {
    char bytes[15];
    Byte size = kLong;
  };

  std::vector<Entry> entries_;
  std::vector<std::string> long_;
};

}  // namespace tokkit
