#include "text/finder.hpp"

namespace tokkit {
namespace {

class LiteralFinder final : public Finder {
 public:
  explicit LiteralFinder(std::string literal) : literal_(std::move(literal)) {
    if (literal_.empty()) throw std::invalid_argument("empty literal");
  }

  void find_all(Text text, Array<Range>& matches, Scratch& scratch) const override {
    const std::string_view view = text.view();
    for (std::size_t at = 0; (at = view.find(literal_, at)) != view.npos; at += literal_.size()) {
      matches.push({at, at + literal_.size()});
      scratch.pace.step(literal_.size());
    }
  }

 private:
  std::string literal_;
};

}  // namespace

FinderPtr make_literal_finder(std::string literal) {
  return std::make_shared<LiteralFinder>(std::move(literal));
}

}  // namespace tokkit
