#include <pybind11/stl.h>

#include <optional>

#include "bindings/arrays.hpp"
#include "mixture/kmeans.hpp"
#include "mixture/passes.hpp"

namespace fastdigits::bindings {
namespace {

// Weights, means and variances.
using MixtureArrays = std::tuple<Array<double>, Array<double>, Array<double>>;

MatrixView<const double> component_rows(const py::array& array, size_t components,
                                        const Samples& samples) {
  const auto view = matrix_view<double>(array);
  require(view.rows == components && view.columns == column_count(samples),
          "expected a row for each component and a column for each feature");
  return view;
}

Mixture mixture_view(const MixtureArrays& arrays, const Samples& samples) {
  const auto& [weights, means, variances] = arrays;
  const auto components = static_cast<size_t>(weights.size());
  require(components > 0, "expected at least one component");
  return {vector_view<double>(weights), component_rows(means, components, samples),
          component_rows(variances, components, samples)};
}

std::span<const double> row_weights_view(const py::array& array, const Samples& samples) {
  const auto weights = vector_view<double>(array);
  require(weights.size() == row_count(samples), "expected a weight for each row");
  return weights;
}

template <class T>
std::span<T> writable(Array<T>& array) {
  return {array.mutable_data(), static_cast<size_t>(array.size())};
}

py::tuple moments(const py::array& array, const std::optional<Array<double>>& row_weights,
                  const MixtureArrays& parameters, const Array<double>& origin_array,
                  double tolerance) {
  const Samples samples = samples_view(array);
  const Mixture mixture = mixture_view(parameters, samples);
  const double* weights = row_weights ? row_weights_view(*row_weights, samples).data() : nullptr;
  const auto origins = component_rows(origin_array, mixture.weights.size(), samples);
  Array<double> counts(static_cast<py::ssize_t>(origins.rows));
  const NewMatrix<double> first(origins.rows, origins.columns);
  const NewMatrix<double> second(origins.rows, origins.columns);
  const Moments out{writable(counts), first.view, second.view};
  const double log_likelihood =
      without_gil([&] { return sum_moments(samples, weights, mixture, origins, tolerance, out); });
  return py::make_tuple(log_likelihood, counts, first.array, second.array);
}

py::tuple scores(const py::array& array, const MixtureArrays& parameters,
                 bool with_responsibilities) {
  const Samples samples = samples_view(array);
  const Mixture mixture = mixture_view(parameters, samples);
  Array<double> log_likelihoods(array.shape(0));
  Array<int64_t> labels(array.shape(0));
  const NewMatrix<double> responsibilities(row_count(samples),
                                           with_responsibilities ? mixture.weights.size() : 0);
  without_gil([&, scores_out = writable(log_likelihoods), labels_out = writable(labels)] {
    score_rows(samples, mixture, scores_out, labels_out, responsibilities.view);
  });
  return py::make_tuple(log_likelihoods, labels, responsibilities.array);
}

Array<double> log_joint(const py::array& array, const MixtureArrays& parameters) {
  const Samples samples = samples_view(array);
  const Mixture mixture = mixture_view(parameters, samples);
  const NewMatrix<double> table(row_count(samples), mixture.weights.size());
  without_gil([&] { log_joint_table(samples, mixture, table.view); });
  return table.array;
}

Array<double> kmeans_centres(const py::array& array, const Array<double>& row_weights,
                             const Array<double>& draw_array, size_t max_iterations) {
  const Samples samples = samples_view(array);
  const auto weights = row_weights_view(row_weights, samples);
  const auto draws = matrix_view<double>(draw_array);
  require(!weights.empty(), "expected at least one row");
  require(draws.rows > 0 && draws.rows <= (1U << 24) && draws.columns > 0,
          "expected at least one draw for each of 1 to 2^24 centres");
  const NewMatrix<double> centres(draws.rows, column_count(samples));
  without_gil([&] { kmeans(samples, weights, draws, max_iterations, centres.view); });
  return centres.array;
}

}  // namespace

void bind_mixture(py::module_& module) {
  module.def("mixture_moments", moments);
  module.def("mixture_scores", scores);
  module.def("mixture_log_joint", log_joint);
  module.def("kmeans", kmeans_centres);
}

}  // namespace fastdigits::bindings
