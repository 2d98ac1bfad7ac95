#include "bindings/arrays.hpp"
#include "features/deskew.hpp"

namespace fastdigits::bindings {
namespace {

ImageShape image_shape(const Samples& images, size_t height, size_t width) {
  const size_t values = column_count(images);
  require(height > 0 && width > 0 && values % height == 0 && values / height % width == 0,
          "the rows are not images of this height and width");
  return {height, width, values / height / width};
}

template <class T>
MatrixView<T> result_view(py::array& array, size_t rows, size_t columns) {
  const MatrixView<const T> view = matrix_view<T>(array);
  require(view.rows == rows && view.columns == columns, "the result has the wrong shape");
  return {static_cast<T*>(array.mutable_data()), rows, columns};
}

void deskew_images(const py::array& array, size_t height, size_t width, py::array result) {
  const Samples images = samples_view(array);
  const ImageShape shape = image_shape(images, height, width);
  std::visit(
      [&]<class T>(MatrixView<const T> view) {
        const MatrixView<T> upright = result_view<T>(result, view.rows, view.columns);
        without_gil([&] { deskew(view, shape, upright); });
      },
      images);
}

}  // namespace

void bind_features(py::module_& module) { module.def("deskew", deskew_images); }

}  // namespace fastdigits::bindings
