// Each word is one token. Python twin: stages/lookup.py.
#include "model/models.hpp"

namespace tokkit {
namespace {

class Lookup final : public ModelOf<Lookup> {
 public:
  Lookup(Pieces pieces, Id unknown) : index_(std::move(pieces)), unknown_(unknown) {}

  template <class Out>
  void run(Text word, Out& out, Scratch&) const {
    const Id found = index_.find(word.view());
    if (found == kNoId && unknown_ == kNoId) throw Untokenizable{std::string(word.view())};
    emit(out, found == kNoId ? unknown_ : found, 0, word.size);
  }

 private:
  PieceIndex index_;
  Id unknown_;
};

}  // namespace

ModelPtr make_lookup(Pieces pieces, Id unknown) {
  return std::make_shared<Lookup>(std::move(pieces), unknown);
}

}  // namespace tokkit
