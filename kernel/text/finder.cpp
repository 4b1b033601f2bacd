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

class RunFinder final : public Finder {
 public:
  RunFinder(const CharSet& set, std::size_t least, std::size_t most)
      : members_({set}), least_(least), most_(most) {
    if (least < 1 || most < least) throw std::invalid_argument("bad repeat");
  }

  void find_all(Text text, Array<Range>& matches, Scratch& scratch) const override {
    std::size_t count = 0, begin = 0;
    const auto close = [&](const Byte* end) {
      if (count >= least_) matches.push({begin, static_cast<std::size_t>(end - text.data)});
      count = 0;
    };
    for (const Byte* at = text.data; at < text.end(); scratch.pace.step(1)) {
      const Byte* start = at;
      if (!members_[next_char(at)]) {
        close(start);
        continue;
      }
      if (count++ == 0) begin = static_cast<std::size_t>(start - text.data);
      if (count == most_) close(at);
    }
    close(text.end());
  }

 private:
  CharClasses members_;
  std::size_t least_, most_;
};

}  // namespace

FinderPtr make_literal_finder(std::string literal) {
  return std::make_shared<LiteralFinder>(std::move(literal));
}

FinderPtr make_run_finder(const CharSet& set, std::size_t least, std::size_t most) {
  return std::make_shared<RunFinder>(set, least, most);
}

}  // namespace tokkit
