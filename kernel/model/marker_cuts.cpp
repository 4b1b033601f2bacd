#include "model/marker_cuts.hpp"

#include "text/byte_search.hpp"

namespace tokkit {
namespace {

class MarkerCuts final : public Splitter {
 public:
  MarkerCuts(const Pieces& pieces, bool after_pieces_only)
      : wanted_(after_pieces_only ? kPiece : 0) {
    for (Id id = 0; id < pieces.size(); ++id) {
      const std::string_view piece = pieces[id];
      if (piece.empty()) continue;
      if (piece.size() == char_size(piece[0])) mark(bytes_of(piece), wanted_);
      for (std::size_t at = 0; (at = piece.find(kMarker, at + 1)) != piece.npos;) {
        mark(previous_char(bytes_of(piece) + at), kPrecedesMarker);
      }
    }
  }

  void split(Text text, Words words, WordSink& sink, Scratch& scratch) const override {
    WordWriter writer(text, sink, scratch.pace);
    const Byte lead = static_cast<Byte>(kMarker[0]);
    for (const Range word : words) {
      std::size_t begin = word.begin;
      for_each_of(text.slice(word.begin + 1, word.end), lead, lead, [&](std::size_t offset) {
        const std::size_t at = word.begin + 1 + offset;
        if (std::memcmp(text.data + at, kMarker.data(), kMarker.size())) return;
        if (classes_[char_at(previous_char(text.data + at))] != wanted_) return;
        writer.add(std::exchange(begin, at), at);
      });
      writer.add(begin, word.end);
    }
    writer.flush();
  }

 private:
  static constexpr Byte kPiece = 1, kPrecedesMarker = 2;

  void mark(const Byte* at, Byte bits) { classes_.add(char_at(at), char_at(at), bits); }

  Byte wanted_;
  CharClasses classes_;
};

}  // namespace

SplitterPtr make_marker_cuts(const Pieces& pieces, bool after_pieces_only) {
  for (Id id = 0; id < pieces.size(); ++id) {
    if (pieces[id] == kMarker) return std::make_shared<MarkerCuts>(pieces, after_pieces_only);
  }
  return nullptr;
}

}  // namespace tokkit
