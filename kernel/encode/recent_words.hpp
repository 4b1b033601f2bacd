// The matches of short words that were seen lately. A model's own cache has only their ids.
#pragma once
#include <algorithm>
#include <functional>
#include <string_view>
#include <vector>

#include "model/model.hpp"

namespace tokkit {

// For one thread, and one model that always splits a word alike.
class RecentWords {
 public:
  // As `model.tokenize`, into an empty `matches`.
  void tokenize(const Model& model, Text word, Array<Match>& matches, Scratch& scratch) {
    const std::string_view bytes = word.view();
    if (bytes.size() > kBytes) return model.tokenize(word, matches, scratch);
    if (slots_.empty()) slots_.resize(kSlots);
    Slot& slot = slots_[std::hash<std::string_view>()(bytes) % kSlots];
    if (bytes == std::string_view(slot.word, slot.size)) {
      for (std::size_t at = 0; at < slot.count; ++at) {
        matches.push({slot.ids[at], slot.begins[at], slot.ends[at]});
      }
      return;
    }
    model.tokenize(word, matches, scratch);
    if (matches.size() > kMatches) return;
    std::ranges::copy(bytes, slot.word);
    slot.size = static_cast<Byte>(bytes.size());
    slot.count = static_cast<Byte>(matches.size());
    for (std::size_t at = 0; at < slot.count; ++at) {
      slot.ids[at] = matches[at].id;
      slot.begins[at] = static_cast<Byte>(matches[at].begin);
      slot.ends[at] = static_cast<Byte>(matches[at].end);
    }
  }

 private:
  static constexpr std::size_t kSlots = 1 << 13, kBytes = 26, kMatches = 6;  // 64 bytes a slot
  struct Slot {
    Id ids[kMatches];
    Byte begins[kMatches], ends[kMatches], count, size;
    char word[kBytes];
  };

  std::vector<Slot> slots_;
};

}  // namespace tokkit
