#include "text/finder.hpp"

namespace tokkit {
namespace {

class LiteralFinder final : public Finder {
 public:
  explicit LiteralFinder(std::string literal) : literal_(std::move(literal)) {
    if (literal_.empty()) throw std::invalid_argument("empty literal");
  }

  void find_all(Text text, const TakeMatches& take, Scratch& scratch) const override {
    const std::string_view view = text.view();
    Range block[256];
    std::size_t count = 0;
    for (std::size_t at = 0; (at = view.find(literal_, at)) != view.npos; at += literal_.size()) {
      block[count++] = {at, at + literal_.size()};
      if (count == std::size(block)) take({block, std::exchange(count, 0)});
      scratch.pace.step(literal_.size());
    }
    if (count) take({block, count});
  }

 private:
  std::string literal_;
};

}  // namespace

FinderPtr make_literal_finder(std::string literal) {
  return std::make_shared<LiteralFinder>(std::move(literal));
}

}  // namespace tokkit
