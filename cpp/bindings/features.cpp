#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "features/deskew.hpp"
#include "features/gradients.hpp"

namespace fastdigits::bindings {
namespace {

// Keeps the index of a pixel within 32 bits.
constexpr size_t longest_side = 1U << 15U;

ImageShape image_shape(const Samples& images, size_t height, size_t width) {
  const size_t values = column_count(images);
  require(height > 0 && width > 0 && values % height == 0 && values / height % width == 0,
          "the rows are not images of this height and width");
  require(height <= longest_side && width <= longest_side,
          "images may be at most 32768 pixels on a side");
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

void describe_images(const py::array& array, size_t height, size_t width, bool align,
                     const Array<double>& angles, const std::optional<Array<float>>& projection,
                     py::array result) {
  const Samples images = samples_view(array);
  const ImageShape shape = image_shape(images, height, width);
  GradientOptions options{align, vector_view<double>(angles), {}};
  require(!options.angles.empty(), "expected at least one angle");
  if (projection) {
    options.projection = matrix_view<float>(*projection);
    require(options.projection.rows > 0 && options.projection.columns == gradient_feature_count + 1,
            "expected a projection with a weight for each feature, and a bias");
  }
  const auto out = result_view<float>(
      result, row_count(images), projection ? options.projection.rows : gradient_feature_count);
  without_gil([&] { gradient_features(images, shape, options, out); });
}

}  // namespace

void bind_features(py::module_& module) {
  module.attr("GRADIENT_FEATURES") = gradient_feature_count;
  module.def("deskew", deskew_images);
  module.def("gradient_features", describe_images);
}

}  // namespace fastdigits::bindings
