#include <pybind11/stl.h>

#include <algorithm>

#include "bindings/arrays.hpp"
#include "samples/inspect.hpp"
#include "samples/pixel_rows.hpp"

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

std::optional<Array<uint32_t>> pixel_rows(const std::vector<std::string>& lines, char delimiter,
                                          size_t width) {
  // Lines too short to hold their cells must not decide the size of an allocation.
  if (std::ranges::any_of(lines, [&](const std::string& line) { return line.size() < width; })) {
    return std::nullopt;
  }
  const NewMatrix<uint32_t> cells(lines.size(), width);
  if (without_gil([&] { return parse_pixel_rows(lines, delimiter, cells.view); }))
    return cells.array;
  return std::nullopt;
}

}  // namespace

void bind_samples(py::module_& module) {
  module.def("first_non_finite_row", find_non_finite_row);
  module.def("as_bytes", as_bytes);
  module.def("parse_pixel_rows", pixel_rows);
}

}  // namespace fastdigits::bindings
