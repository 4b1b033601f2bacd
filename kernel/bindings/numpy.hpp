// Hands an array to NumPy without a copy.
#pragma once
#include <nanobind/ndarray.h>

#include "bindings/python.hpp"
#include "support/array.hpp"

namespace tokkit {

template <class T>
nb::object to_numpy(Array<T> items) {
  items.room(1);  // NumPy wants an address even for no items
  auto* kept = new Array<T>(std::move(items));
  const nb::capsule owner(kept, [](void* kept) noexcept { delete static_cast<Array<T>*>(kept); });
  return nb::cast(nb::ndarray<nb::numpy, T>(kept->data(), {kept->size()}, owner));
}

}  // namespace tokkit
