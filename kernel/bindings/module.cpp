// The module's entry point. Only this folder knows Python; it checks input and releases the GIL.
#include <nanobind/nanobind.h>

NB_MODULE(_kernel, module) { module.doc() = "tokkit's hot loops. Private."; }
