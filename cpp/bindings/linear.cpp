#include <pybind11/stl.h>

#include "bindings/arrays.hpp"
#include "linear/affine.hpp"
#include "linear/gram.hpp"
#include "linear/gram_product.hpp"
#include "linear/logistic.hpp"
#include "linear/softmax.hpp"

namespace fastdigits::bindings {
namespace {

using Doubles = Array<double>;

Doubles to_array(const std::vector<double>& values) {
  return Doubles(static_cast<py::ssize_t>(values.size()), values.data());
}

std::span<const double> optional_vector(const std::optional<Doubles>& array, size_t size,
                                        const char* message) {
  if (!array) return {};
  const auto view = vector_view<double>(*array);
  require(view.size() == size, message);
  return view;
}

RowWeights row_weights(const std::optional<Doubles>& weights, const Samples& samples) {
  require(row_count(samples) > 0, "expected at least one row");
  return optional_vector(weights, row_count(samples), "expected one weight for each row");
}

Affine affine_view(const Samples& samples, const Doubles& centre, const Doubles& weights,
                   std::span<const double> bias) {
  const Affine map{vector_view<double>(centre), matrix_view<double>(weights), bias};
  require(map.centre.size() == column_count(samples), "expected one centre for each feature");
  require(map.weights.columns == column_count(samples), "expected one weight for each feature");
  require(map.bias.size() == map.weights.rows, "expected one bias for each output");
  return map;
}

py::tuple moments_of(const py::array& array, const std::optional<Doubles>& weights) {
  const Samples samples = samples_view(array);
  const RowWeights view = row_weights(weights, samples);
  const ColumnMoments moments = without_gil([&] { return column_moments(samples, view); });
  return py::make_tuple(to_array(moments.mean), to_array(moments.variance));
}

py::tuple gram_of(const py::array& array, const std::optional<Doubles>& centre,
                  const std::optional<Doubles>& weights, bool precise) {
  const Samples samples = samples_view(array);
  const size_t features = column_count(samples);
  const GramOptions options{
      row_weights(weights, samples),
      optional_vector(centre, features, "expected one centre for each feature"), precise};
  const NewMatrix<double> out(features, features);
  const std::vector<double> mean = without_gil([&] { return gram(samples, options, out.view); });
  return py::make_tuple(to_array(mean), out.array);
}

py::array affine_map(const py::array& array, const Doubles& centre, const Doubles& weights,
                     const Doubles& bias, bool precise) {
  const Samples samples = samples_view(array);
  const Affine map = affine_view(samples, centre, weights, vector_view<double>(bias));
  const auto apply = [&]<class T>(T) -> py::array {
    const NewMatrix<T> out(row_count(samples), map.weights.rows);
    without_gil([&] { apply_affine(samples, map, out.view); });
    return out.array;
  };
  return precise ? apply(double{}) : apply(float{});
}

py::array gram_times(const py::array& array, const Doubles& centre, const Doubles& vectors) {
  const Samples samples = samples_view(array);
  const std::vector<double> zeros(matrix_view<double>(vectors).rows);
  const Affine map = affine_view(samples, centre, vectors, zeros);
  const NewMatrix<double> out(map.weights.rows, map.weights.columns);
  without_gil([&] { gram_product(samples, map, out.view); });
  return out.array;
}

py::tuple loss_and_gradient(const py::array& array, const Array<int32_t>& label_array,
                            const std::optional<Doubles>& sample_weights, const Doubles& centre,
                            const Doubles& weights, const Doubles& bias, bool precise) {
  const Samples samples = samples_view(array);
  const Affine map = affine_view(samples, centre, weights, vector_view<double>(bias));
  const RowWeights counts = row_weights(sample_weights, samples);
  const auto labels = vector_view<int32_t>(label_array);
  require(labels.size() == row_count(samples), "expected one label for each row");
  uint32_t highest = 0;  // negative labels become huge
  for (const int32_t label : labels) highest = std::max(highest, static_cast<uint32_t>(label));
  require(highest < std::min<size_t>(class_count(map), INT32_MAX),
          "expected labels below the number of classes");

  const NewMatrix<double> gradient(map.weights.rows, map.weights.columns + 1);
  const auto compute = precise ? logistic_loss<double> : logistic_loss<float>;
  const double loss =
      without_gil([&] { return compute(samples, labels, counts, map, gradient.view); });
  return py::make_tuple(loss, gradient.array);
}

Array<double> softmax_rows(const Array<double>& array, bool logarithms) {
  const auto scores = matrix_view<double>(array);
  require(scores.columns > 0, "expected at least one score in each row");
  const NewMatrix<double> out(scores.rows, scores.columns);
  without_gil([&] { softmax(scores, logarithms, out.view); });
  return out.array;
}

}  // namespace

void bind_linear(py::module_& module) {
  using py::literals::operator""_a;
  module.def("softmax", softmax_rows, py::arg("scores"), py::arg("logarithms") = false);
  module.def("column_moments", moments_of, "samples"_a, "weights"_a = py::none());
  module.def("gram", gram_of, "samples"_a, "centre"_a = py::none(), "weights"_a = py::none(),
             "precise"_a = false);
  module.def("gram_product", gram_times);
  module.def("affine_map", affine_map, "samples"_a, "centre"_a, "weights"_a, "bias"_a, "precise"_a);
  module.def("logistic_loss", loss_and_gradient);
}

}  // namespace fastdigits::bindings
