#include <pybind11/native_enum.h>

#include "bindings/arrays.hpp"
#include "neighbors/index.hpp"
#include "neighbors/pairwise.hpp"
#include "neighbors/vote.hpp"

namespace fastdigits::bindings {
namespace {

Samples numbered_samples(const py::array& array) {
  const Samples samples = samples_view(array);
  require(row_count(samples) < (size_t{1} << 31), "expected fewer than 2^31 rows at a time");
  return samples;
}

// Keeps the borrowed references alive.
struct BoundIndex {
  py::array references;
  Index index;
};

std::unique_ptr<BoundIndex> build(const py::array& references, Metric metric, size_t queries,
                                  size_t k, Route route) {
  const Samples samples = numbered_samples(references);
  require(row_count(samples) > 0, "expected at least one reference");
  const Workload workload{queries, std::min(k, row_count(samples)), route};
  return std::make_unique<BoundIndex>(
      BoundIndex{references, without_gil([&] { return Index(samples, metric, workload); })});
}

py::tuple search(const BoundIndex& bound, const py::array& queries, size_t k) {
  const Samples samples = numbered_samples(queries);
  require(column_count(samples) == bound.index.features(), "expected queries of the same width");
  require(k >= 1 && k <= bound.index.size(), "expected k between 1 and the number of references");
  const NewMatrix<double> distances(row_count(samples), k);
  const NewMatrix<int64_t> rows(row_count(samples), k);
  without_gil([&] { bound.index.search(samples, {distances.view, rows.view}); });
  return py::make_tuple(distances.array, rows.array);
}

Array<double> pairwise(const py::array& left_array, const py::array& right_array, Metric metric) {
  const Samples left = numbered_samples(left_array);
  const Samples right = numbered_samples(right_array);
  require(column_count(left) == column_count(right), "expected rows of the same width");
  const NewMatrix<double> out(row_count(left), row_count(right));
  without_gil([&] { pairwise_distances(left, right, metric, out.view); });
  return out.array;
}

Array<int64_t> vote(const Array<int64_t>& classes, const Array<double>& weights, size_t class_count,
                    const Array<int64_t>& ks_array, bool ties_to_nearest) {
  const Ballots ballots{matrix_view<int64_t>(classes), matrix_view<double>(weights), class_count,
                        ties_to_nearest};
  const std::span<const int64_t> ks = vector_view<int64_t>(ks_array);
  require(ballots.weights.rows == ballots.classes.rows &&
              ballots.weights.columns == ballots.classes.columns,
          "expected a weight for each neighbour");
  require(!ks.empty() && std::ranges::is_sorted(ks) && ks.front() >= 1 &&
              static_cast<size_t>(ks.back()) <= ballots.classes.columns,
          "expected ascending ks between 1 and the number of neighbours");
  const NewMatrix<int64_t> winners(ballots.classes.rows, ks.size());
  without_gil([&] { count_votes(ballots, ks, winners.view); });
  return winners.array;
}

}  // namespace

void bind_neighbors(py::module_& module) {
  py::native_enum<Metric>(module, "Metric", "enum.Enum")
      .value("l2", Metric::l2)
      .value("l1", Metric::l1)
      .value("cosine", Metric::cosine)
      .finalize();
  py::native_enum<Route>(module, "Route", "enum.Enum")
      .value("automatic", Route::automatic)
      .value("plain", Route::plain)
      .value("tree", Route::tree)
      .value("all_features", Route::all_features)
      .value("sketch", Route::sketch)
      .value("products", Route::products)
      .finalize();
  py::class_<BoundIndex>(module, "Index").def("search", search);
  module.def("build_index", build);
  module.def("pairwise_distances", pairwise);
  module.def("count_votes", vote);
}

}  // namespace fastdigits::bindings
