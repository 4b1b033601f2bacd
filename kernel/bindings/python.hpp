// What the bindings share: strings read in place, and Ctrl-C.
#pragma once
#include <nanobind/nanobind.h>

#include <chrono>
#include <string_view>
#include <vector>

#include "bindings/gil.hpp"
#include "support/pace.hpp"
#include "text/input.hpp"

namespace tokkit {

namespace nb = nanobind;

// Valid, with or without the GIL, while `text` lives. Anything but a str raises TypeError.
inline Input input_of(PyObject* text) {
  if (!PyUnicode_Check(text)) throw nb::type_error("expected a str");
#if PY_VERSION_HEX < 0x030C0000
  if (PyUnicode_READY(text) < 0) throw nb::python_error();
#endif
  const auto kind = PyUnicode_KIND(text);
  return {PyUnicode_DATA(text), static_cast<std::size_t>(PyUnicode_GET_LENGTH(text)),
          PyUnicode_IS_ASCII(text)       ? Input::Width::kUtf8
          : kind == PyUnicode_1BYTE_KIND ? Input::Width::kOne
          : kind == PyUnicode_2BYTE_KIND ? Input::Width::kTwo
                                         : Input::Width::kFour};
}

// Takes a new reference from the C API, where null means that an error is set.
template <class T = nb::object>
T own(PyObject* result) {
  if (!result) throw nb::python_error();
  return nb::steal<T>(result);
}

inline nb::str to_str(std::string_view text) { return nb::str(text.data(), text.size()); }

inline std::string_view view_of(const nb::bytes& data) { return {data.c_str(), data.size()}; }

// A batch of str, kept alive even if another thread empties the caller's list.
// Make and destroy it with the GIL held.
class Texts {
 public:
  explicit Texts(nb::handle texts) : kept_(own<nb::tuple>(PySequence_Tuple(texts.ptr()))) {
    inputs_.resize(kept_.size());
    for (std::size_t row = 0; row < inputs_.size(); ++row) {
      inputs_[row] = input_of(PyTuple_GET_ITEM(kept_.ptr(), row));
    }
  }

  // From bytes objects. Each is valid UTF-8, but that its last byte, a line feed or 0xFF, ends
  // each of its texts.
  struct InBuffers {};
  Texts(InBuffers, nb::handle buffers) : kept_(own<nb::tuple>(PySequence_Tuple(buffers.ptr()))) {
    for (const nb::handle buffer : kept_) {
      const std::string_view data = view_of(nb::cast<nb::bytes>(buffer));
      for (std::size_t at = 0, end; at < data.size(); at = end + 1) {
        end = data.find(data.back(), at);
        inputs_.push({data.data() + at, end - at, Input::Width::kUtf8});
      }
    }
  }

  // Only of a batch of str.
  nb::handle operator[](std::size_t row) const { return kept_[row]; }
  std::span<const Input> inputs() const { return {inputs_.data(), inputs_.size()}; }

 private:
  nb::tuple kept_;
  Array<Input> inputs_;
};

// A Poll that runs Python's signal handlers. It takes the GIL at most ten times a second.
class SignalPoll {
 public:
  void operator()() {
    const auto now = std::chrono::steady_clock::now();
    if (last_ == decltype(last_){}) last_ = now;
    if (now - last_ < std::chrono::milliseconds(100)) return;
    last_ = now;
    const GilHeld gil;
    if (PyErr_CheckSignals() < 0) throw nb::python_error();
  }

 private:
  std::chrono::steady_clock::time_point last_;
};

}  // namespace tokkit
