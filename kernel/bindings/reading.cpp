// Blocks of a corpus, checked and parsed without the GIL. None leaves a block to Python.
#include <nanobind/stl/optional.h>

#include "bindings/python.hpp"
#include "read/lines.hpp"

namespace tokkit {

void bind_reading(nb::module_& module) {
  module.def("count_lines", [](nb::bytes data) {
    const std::string_view view = view_of(data);
    const GilReleased released;
    return count_lines(view);
  });
  module.def("json_texts", [](nb::bytes data, nb::bytes field) -> std::optional<nb::bytes> {
    const std::string_view lines = view_of(data), key = view_of(field);
    Array<Byte> texts;
    if (const GilReleased released; !json_texts(lines, key, texts)) return std::nullopt;
    return nb::bytes(texts.data(), texts.size());
  });
}

}  // namespace tokkit
