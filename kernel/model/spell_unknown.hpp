// sentencepiece's way with unknown text. Python twin: stages/sentencepiece/pieces.py.
#pragma once
#include <type_traits>

#include "model/models.hpp"

namespace tokkit {

// Takes a word's tokens in order, with kNoId for text that the vocabulary lacks.
template <class Out>
class UnknownSpeller {
 public:
  UnknownSpeller(Text word, const Fallback& fallback, Out& out)
      : word_(word), fallback_(fallback), out_(out) {}

  // Where the next token begins.
  const Byte* next() const { return word_.data + at_; }

  void add(Id id, std::size_t size) {
    const std::size_t begin = std::exchange(at_, at_ + size);
    const bool follows_unknown = std::exchange(is_unknown_, id == kNoId);
    if (id != kNoId) {
      emit(out_, id, begin, at_);
    } else if (!fallback_.bytes.empty()) {
      for (std::size_t at = begin; at < at_; ++at) {
        emit(out_, fallback_.bytes[word_.data[at]], begin, at + 1 == at_ ? at_ : begin);
      }
    } else if (!follows_unknown) {
      emit(out_, fallback_.unknown, begin, at_);
    } else if constexpr (std::is_same_v<Out, Array<Match>>) {
      out_.back().end = at_;
    }
  }

 private:
  Text word_;
  const Fallback& fallback_;
  Out& out_;
  std::size_t at_ = 0;
  bool is_unknown_ = false;
};

}  // namespace tokkit
