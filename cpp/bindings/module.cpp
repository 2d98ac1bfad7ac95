#include <pybind11/pybind11.h>

namespace fastdigits::bindings {

// One for each file in this folder.
void bind_features(pybind11::module_& module);
void bind_linear(pybind11::module_& module);
void bind_ntuple(pybind11::module_& module);
void bind_neighbors(pybind11::module_& module);
void bind_mixture(pybind11::module_& module);
void bind_quadratic(pybind11::module_& module);
void bind_runtime(pybind11::module_& module);
void bind_samples(pybind11::module_& module);

}  // namespace fastdigits::bindings

PYBIND11_MODULE(_core, module) {
  using namespace fastdigits::bindings;
  bind_neighbors(module);
  bind_mixture(module);
  bind_runtime(module);
  bind_features(module);
  bind_quadratic(module);
  bind_ntuple(module);
  bind_samples(module);
  bind_linear(module);
}
