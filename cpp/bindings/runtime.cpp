#include <pthread.h>
#include <pybind11/stl.h>

#include "base/parallel.hpp"
#include "bindings/arrays.hpp"
#include "kernels/kernels.hpp"

namespace fastdigits::bindings {
namespace {

unsigned long main_thread = 0;

void raise_pending_signal() {
  // Python handles signals on its main thread alone, so the others need not wait for the GIL.
  if (PyThread_get_thread_ident() != main_thread) return;
  const py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

std::vector<std::string> available_isas() {
  std::vector<std::string> names;
  for (const Kernels* table : available_kernels()) names.emplace_back(table->name);
  return names;
}

}  // namespace

void bind_runtime(py::module_& module) {
  main_thread =
      py::module_::import("threading").attr("main_thread")().attr("ident").cast<unsigned long>();
  // Whichever thread forks is the child's main thread.
  pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
  set_interrupt_check(raise_pending_signal);

  module.attr("__version__") = FASTDIGITS_VERSION;
  module.def("available_isas", available_isas);
  module.def("active_isa", [] { return active_kernels().name; });
  module.def("select_isa", select_kernels);
  module.def("work_alone", work_alone);
  module.def("thread_count", thread_count);
  module.def("set_cpu_quota", set_cpu_quota);
}

}  // namespace fastdigits::bindings
