#include <pybind11/stl.h>

#include <algorithm>

#include "bindings/arrays.hpp"
#include "samples/inspect.hpp"
#include "samples/layout.hpp"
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

template <class T>
Array<T> to_rows(const py::array_t<T, 0>& array) {
  constexpr auto size = static_cast<py::ssize_t>(sizeof(T));
  require(
      array.ndim() == 2 && array.size() > 0 && array.strides(0) == size &&
          array.strides(1) % size == 0 &&
          reinterpret_cast<uintptr_t>(static_cast<const py::array&>(array).data()) % alignof(T) ==
              0,
      "expected an aligned matrix with contiguous columns");
  const NewMatrix<T> rows(static_cast<size_t>(array.shape(0)), static_cast<size_t>(array.shape(1)));
  without_gil([&, columns = array.data(), stride = array.strides(1) / size] {
    columns_to_rows(columns, stride, rows.view);
  });
  return rows.array;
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
  module.def("columns_to_rows", to_rows<uint8_t>, py::arg().noconvert());
  module.def("columns_to_rows", to_rows<uint32_t>, py::arg().noconvert());
  module.def("columns_to_rows", to_rows<uint64_t>, py::arg().noconvert());
  module.def("parse_pixel_rows", pixel_rows);
}

}  // namespace fastdigits::bindings
