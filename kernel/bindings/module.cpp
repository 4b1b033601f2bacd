// The module's entry point. Only this folder knows Python; it checks input and releases the GIL.
#include <nanobind/nanobind.h>

#include "support/simd.hpp"

extern unsigned long source_checksum;

namespace tokkit {
void bind_pipeline(nanobind::module_& module);
void bind_models(nanobind::module_& module);
void bind_encoder(nanobind::module_& module);
void bind_decoder(nanobind::module_& module);
void bind_unigram(nanobind::module_& module);
void bind_train(nanobind::module_& module);
void bind_parity(nanobind::module_& module);
void bind_sampling(nanobind::module_& module);
void bind_reading(nanobind::module_& module);
void bind_glove(nanobind::module_& module);
void bind_row_counts(nanobind::module_& module);
}  // namespace tokkit

NB_MODULE(_kernel, module) {
  module.doc() = "tokkit's hot loops. Private.";
  // Cached stages are still alive when the interpreter exits.
  nanobind::set_leak_warnings(false);
  module.attr("source_checksum") = source_checksum;
  module.def("allow_vectors",
             [](bool allowed) { tokkit::vectors_enabled = allowed && tokkit::cpu_has_vectors(); });

  tokkit::bind_pipeline(module);
  tokkit::bind_models(module);
  tokkit::bind_encoder(module);
  tokkit::bind_decoder(module);
  tokkit::bind_unigram(module);
  tokkit::bind_train(module);
  tokkit::bind_parity(module);
  tokkit::bind_sampling(module);
  tokkit::bind_reading(module);
  tokkit::bind_glove(module);
  tokkit::bind_row_counts(module);
}
