#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "samples/inspect.hpp"

namespace fastdigits::bindings {
namespace {

std::optional<size_t> find_non_finite_row(const py::array& array) {
  const Samples samples = samples_view(array);
  return without_gil([&] { return first_non_finite_row(samples); });
}

std::optional<Array<uint8_t>> as_bytes(const py::array& array) {
  const auto narrow = [&](const auto& view) -> std::optional<Array<uint8_t>> {
    const NewMatrix<uint8_t> bytes(static_cast<size_t>(array.shape(0)),
                                   static_cast<size_t>(array.shape(1)));
    if (without_gil([&] { return narrow_to_bytes(view, bytes.view.data); })) return bytes.array;
    return std::nullopt;
  };
  if (Array<int64_t>::check_(array)) return narrow(matrix_view<int64_t>(array));
  if (Array<int32_t>::check_(array)) return narrow(matrix_view<int32_t>(array));
  return narrow(samples_view(array));
}

}  // namespace

void bind_samples(py::module_& module) {
  module.def("first_non_finite_row", find_non_finite_row);
  module.def("as_bytes", as_bytes);
}

}  // namespace fastdigits::bindings
