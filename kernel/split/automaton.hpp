// Any compiled pattern, in linear time. Python twin: text/patterns/automaton.py, which explains it.
#pragma once
#include "split/splitter.hpp"

namespace tokkit {

using State = std::uint16_t;
using StateTable = std::vector<std::vector<State>>;  // [state][input]
using StateRange = std::pair<State, State>;          // half-open

struct AutomatonTables {
  // The code points from starts[i] up to the next start have the symbol symbols[i].
  std::vector<std::uint32_t> starts;
  std::vector<Byte> symbols;
  StateTable backward, forward;
  StateRange starting, ending;
  // A word with no byte from the first to the second of these is one span.
  std::pair<Byte, Byte> needed;
};

// The automaton's spans are the matches of the one, and the words of the other.
FinderPtr make_automaton_finder(const AutomatonTables& tables);
SplitterPtr make_automaton_splitter(const AutomatonTables& tables);

}  // namespace tokkit
