// Stages that the kernel lacks. Each calls a function of engine/native/python_stages.py.
#pragma once
#include "bindings/python.hpp"
#include "normalize/normalizer.hpp"
#include "split/splitter.hpp"

namespace tokkit {

// (text, spans) -> (text, spans)
NormalizerPtr make_python_normalizer(nb::callable normalize);
// (text, spans) -> list of (text, spans)
SplitterPtr make_python_splitter(nb::callable split);
// text -> list of (start, end)
FinderPtr make_python_finder(nb::callable find_all);

// The byte at which each character starts, and then the size.
std::vector<std::size_t> char_starts(Text text);

}  // namespace tokkit
