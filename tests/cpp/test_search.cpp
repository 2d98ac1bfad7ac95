#include "neighbors/index.hpp"
#include "neighbors/pairwise.hpp"
#include "support.hpp"

namespace fastdigits {
namespace {

// Noisy copies of a few rows, so that a sketch has something to prune.
template <class T>
std::vector<T> clustered(size_t rows, size_t columns, Random& random) {
  const auto centres = Random().whole<T>(7 * columns, 0, 225);
  auto values = random.whole<T>(rows * columns, 1, 30);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] += centres[i % centres.size()];
    if constexpr (std::is_floating_point_v<T>) values[i] /= 7;
  }
  return values;
}

template <class T>
double distance(const T* a, const T* b, size_t size, Metric metric) {
  const auto dot = [&](const T* x, const T* y) {
    return sum_of(size, [&](size_t i) { return static_cast<double>(x[i]) * y[i]; });
  };
  if (metric == Metric::cosine) return 1 - dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
  const double total = sum_of(size, [&](size_t i) {
    return power(static_cast<double>(a[i]) - b[i], metric == Metric::l2);
  });
  return metric == Metric::l2 ? std::sqrt(total) : total;
}

template <class T>
void check_search(MatrixView<const T> references, MatrixView<const T> queries, Metric metric) {
  constexpr size_t k = 5;
  std::vector<std::vector<double>> all(queries.rows);
  for (size_t query = 0; query < queries.rows; ++query) {
    for (size_t row = 0; row < references.rows; ++row) {
      all[query].push_back(
          distance(queries.row(query), references.row(row), queries.columns, metric));
    }
  }
  auto sorted = all;
  for (auto& list : sorted) std::partial_sort(list.begin(), list.begin() + k, list.end());

  std::vector<double> matrix(queries.rows * references.rows);
  pairwise_distances(queries, references, metric, {matrix.data(), queries.rows, references.rows});
  std::vector<int64_t> plain_rows;
  for (const Route route : {Route::plain, Route::tree, Route::all_features, Route::sketch,
                            Route::products, Route::automatic}) {
    CAPTURE(route);
    std::vector<double> distances(queries.rows * k);
    std::vector<int64_t> rows(distances.size());
    Index(references, metric, {queries.rows, k, route})
        .search(queries, {{distances.data(), queries.rows, k}, {rows.data(), queries.rows, k}});
    for (size_t i = 0; i < rows.size(); ++i) {
      CHECK_EQ(distances[i], near(sorted[i / k][i % k], 1e-12));
      CHECK_EQ(distances[i], near(all[i / k].at(rows[i]), 1e-12));
      CHECK_EQ(distances[i], matrix.at(i / k * references.rows + rows[i]));
      if (i % k > 0)
        CHECK(std::tie(distances[i - 1], rows[i - 1]) < std::tie(distances[i], rows[i]));
    }
    if (route == Route::plain) plain_rows = rows;
    CHECK_EQ(rows, plain_rows);
  }
}

}  // namespace

TEST_CASE_TEMPLATE("every route finds what brute force finds", T, uint8_t, float, double) {
  constexpr size_t rows = 2 * leaf_rows + 19;
  constexpr size_t query_rows = 17;
  Random random;
  for (const size_t columns : {3, 150}) {
    const auto references = clustered<T>(rows, columns, random);
    const auto queries = clustered<T>(query_rows, columns, random);
    for (const Metric metric : {Metric::l2, Metric::l1, Metric::cosine}) {
      CAPTURE(columns);
      CAPTURE(metric);
      check_search<T>({references.data(), rows, columns}, {queries.data(), query_rows, columns},
                      metric);
    }
  }
}

}  // namespace fastdigits
