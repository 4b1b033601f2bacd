// Rows of numbers, counted into the arrays of a CSR matrix, which the caller has made.
#include <nanobind/ndarray.h>

#include "bindings/python.hpp"
#include "stats/row_counter.hpp"

namespace tokkit {
namespace {

template <class T>
using Vector = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class Count>
void count_rows(Vector<const std::int32_t> numbers, Vector<const std::int64_t> starts,
                Vector<const std::int32_t> column_of, std::uint32_t width, Vector<Count> counts,
                Vector<std::int32_t> columns, Vector<std::int64_t> ends) {
  const auto number = numbers.view(), column = column_of.view();
  const std::int64_t size = numbers.size();
  if (counts.size() < numbers.size() || columns.size() < numbers.size() ||
      ends.size() != starts.size()) {
    throw nb::value_error("an output has the wrong size");
  }
  const GilReleased released;
  RowCounter counter(width);
  std::int64_t at = 0, written = 0;
  for (std::size_t row = 0; row < starts.size(); ++row) {
    for (const std::int64_t end = std::min(starts(row), size); at < end; ++at) {
      // As unsigned, -1 is out of range too.
      if (static_cast<std::uint32_t>(number(at)) >= column.shape(0)) continue;
      if (const std::uint32_t found = column(number(at)); found < width) counter.add(found);
    }
    counter.finish([&](std::uint32_t found, std::int64_t count) {
      columns.data()[written] = found;
      counts.data()[written++] = static_cast<Count>(count);
    });
    ends(row) = written;
  }
}

template <class Count>
void bind_for(nb::module_& module) {
  using namespace nb::literals;
  module.def("count_rows", count_rows<Count>, "numbers"_a, "starts"_a, "column_of"_a, "width"_a,
             "counts"_a.noconvert(), "columns"_a.noconvert(), "ends"_a.noconvert());
}

}  // namespace

void bind_row_counts(nb::module_& module) {
  bind_for<double>(module);
  bind_for<std::int64_t>(module);
}

}  // namespace tokkit
