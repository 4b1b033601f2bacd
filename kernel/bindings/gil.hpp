// Giving up the GIL and taking it back. At exit, Python ends a daemon thread that asks for the GIL
// by unwinding its stack, which aborts the process in C++. Such a thread sleeps here instead.
#pragma once
#include <nanobind/nanobind.h>

#include <chrono>
#include <thread>

#ifdef __GLIBCXX__
#include <cxxabi.h>
#endif

namespace tokkit {

// Wraps whatever may wait for the GIL, which any Python code may.
template <class Call>
#ifdef __GLIBCXX__
// A forced unwind carries no object, so the reference that catches it is null, and is never read.
[[gnu::no_sanitize("null")]]
#endif
auto or_sleep_at_exit(Call call) {
#ifdef __GLIBCXX__
  try {
    return call();
  } catch (abi::__forced_unwind&) {
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
#else
  return call();
#endif
}

template <class... Arguments>
nanobind::object call_python(const nanobind::callable& function, const Arguments&... arguments) {
  // The arguments are converted out here, so that no reference is dropped without the GIL.
  const nanobind::tuple packed = nanobind::make_tuple(arguments...);
  PyObject* const result =
      or_sleep_at_exit([&] { return PyObject_CallObject(function.ptr(), packed.ptr()); });
  if (!result) throw nanobind::python_error();
  return nanobind::steal(result);
}

class GilReleased {
 public:
  GilReleased() : state_(PyEval_SaveThread()) {}
  GilReleased(const GilReleased&) = delete;
  ~GilReleased() {
    or_sleep_at_exit([&] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_;
};

class GilHeld {
 public:
  GilHeld() : state_(or_sleep_at_exit(PyGILState_Ensure)) {}
  GilHeld(const GilHeld&) = delete;
  ~GilHeld() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_;
};

}  // namespace tokkit
