// What a stage searches for. Python twin: stages/pattern.py.
#pragma once
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "text/char_classes.hpp"
#include "text/scratch.hpp"

namespace tokkit {

using Matches = std::span<const Range>;
// Make it from `std::ref` of a lambda, which allocates nothing.
using TakeMatches = std::function<void(Matches)>;

class Finder {
 public:
  virtual ~Finder() = default;
  // Hands over the matches from left to right, some at a time: a list of all could dwarf the text.
  virtual void find_all(Text text, const TakeMatches& take, Scratch& scratch) const = 0;
};

using FinderPtr = std::shared_ptr<Finder>;

// `literal` is not empty.
FinderPtr make_literal_finder(std::string literal);

}  // namespace tokkit
