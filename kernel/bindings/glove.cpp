// GloVe's two loops, on the arrays of tokkit/stats/glove.py.
#include "stats/glove.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>

#include "bindings/numpy.hpp"
#include "bindings/python.hpp"
#include "stats/cooccurrences.hpp"

namespace tokkit {
namespace {

template <class T, nb::ssize_t... Sizes>
using Shaped = nb::ndarray<T, nb::shape<Sizes...>, nb::c_contig, nb::device::cpu>;

// The array itself, never a converted copy.
template <class T, nb::ssize_t... Sizes>
Shaped<T, Sizes...> array_of(nb::handle array) {
  return nb::cast<Shaped<T, Sizes...>>(array, /*convert=*/false);
}

std::span<const std::int64_t> checked_bounds(const Shaped<const std::int64_t, -1>& array,
                                             std::int64_t size) {
  const std::span bounds(array.data(), array.size());
  if (bounds.empty() || bounds.front() < 0 || bounds.back() > size ||
      !std::ranges::is_sorted(bounds)) {
    throw nb::value_error("expected rising places in the array");
  }
  return bounds;
}

nb::object count_pairs(nb::handle word_array, nb::handle start_array, std::size_t window,
                       std::uint32_t most_pairs) {
  const auto words = array_of<const std::int32_t, -1>(word_array);
  const auto starts = array_of<const std::int64_t, -1>(start_array);
  auto found = [&] {
    const GilReleased unlocked;
    const std::span all(words.data(), words.size());
    if (std::ranges::any_of(all, [](std::int32_t word) { return word < 0; })) {
      throw nb::value_error("expected no negative word");
    }
    return stats::count_pairs(all, checked_bounds(starts, all.size()), window, most_pairs,
                              Pace(SignalPoll()));
  }();
  if (!found) return nb::none();
  return nb::make_tuple(to_numpy(std::move(found->pairs)), to_numpy(std::move(found->counts)));
}

void fit_blocks(nb::handle model_array, nb::handle pair_array, nb::handle target_array,
                nb::handle bound_array, float rate, std::size_t threads) {
  const auto model = array_of<float, -1, 2, 2, -1>(model_array);
  const auto pairs = array_of<const std::uint32_t, -1, 2>(pair_array);
  const auto targets = array_of<const float, -1, 2>(target_array);
  const auto places = array_of<const std::int64_t, -1>(bound_array);
  const GilReleased unlocked;
  const auto bounds = checked_bounds(places, std::min(pairs.shape(0), targets.shape(0)));
  const auto is_known = [&](std::uint32_t word) { return word < model.shape(0); };
  if (model.shape(3) == 0 || threads == 0 ||
      !std::all_of(pairs.data() + 2 * bounds.front(), pairs.data() + 2 * bounds.back(), is_known)) {
    throw nb::value_error("expected a row for each word, and a thread");
  }
  stats::fit_blocks({model.data(), model.shape(3) - 1, rate}, {pairs.data(), targets.data()},
                    bounds, threads, SignalPoll());
}

}  // namespace

void bind_glove(nb::module_& module) {
  module.def("glove_count_pairs", count_pairs);
  module.def("glove_fit_blocks", fit_blocks);
}

}  // namespace tokkit
