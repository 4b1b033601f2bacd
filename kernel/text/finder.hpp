// What a stage searches for. Python twin: stages/pattern.py.
#pragma once
#include <memory>
#include <string>

#include "text/char_classes.hpp"
#include "text/scratch.hpp"

namespace tokkit {

class Finder {
 public:
  virtual ~Finder() = default;
  // Appends the matches, left to right.
  virtual void find_all(Text text, Array<Range>& matches, Scratch& scratch) const = 0;
};

using FinderPtr = std::shared_ptr<Finder>;

// `literal` is not empty.
FinderPtr make_literal_finder(std::string literal);

}  // namespace tokkit
