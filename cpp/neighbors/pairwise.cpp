#include "neighbors/pairwise.hpp"

#include <numeric>

#include "base/parallel.hpp"
#include "neighbors/distance.hpp"
#include "neighbors/projection.hpp"

namespace fastdigits {
namespace {

// The part of the output that one task fills.
struct Patch {
  std::vector<uint32_t> rows;
  std::vector<uint32_t> columns;
};

std::vector<uint32_t> stretch(size_t index, size_t step, size_t size) {
  std::vector<uint32_t> values(std::min(step, size - index * step));
  std::iota(values.begin(), values.end(), index * step);
  return values;
}

void fill_by_differences(const Points& left, const Points& right, const Patch& patch,
                         MatrixView<double> out) {
  ExactDistances(left, right)
      .measure_each(patch.rows.front(), patch.rows.back() + 1, patch.columns,
                    [&](size_t row, std::span<const double> distances) {
                      std::ranges::copy(distances, out.row(row) + patch.columns[0]);
                    });
}

// Whole numbers cannot cancel, so for bytes the faster dot products give the same sums.
// The points are cosine ones, for their norms.
void fill_by_products(const Points& left, const Points& right, Space space, const Patch& patch,
                      MatrixView<double> out) {
  const size_t first = patch.columns[0];
  const ByteProjection columns(right.bytes()->slice(first, patch.columns.size()), *space.kernels);
  columns.apply(*left.bytes(), patch.rows, [&](size_t i, const uint32_t* products) {
    const RowNorm norm = left.norm(patch.rows[i]);
    double* distances = out.row(patch.rows[i]) + first;
    for (size_t j = 0; j < patch.columns.size(); ++j) {
      distances[j] = norm.squared + right.norm(first + j).squared - 2.0 * products[j];
    }
    if (!space.is_cosine()) {
      for (size_t j = 0; j < patch.columns.size(); ++j) distances[j] = std::sqrt(distances[j]);
      return;
    }
    for (size_t j = 0; j < patch.columns.size(); ++j) {
      distances[j] = byte_cosine_distance(distances[j], norm, right.norm(first + j));
    }
  });
}

}  // namespace

void pairwise_distances(const Samples& left, const Samples& right, Metric metric,
                        MatrixView<double> out) {
  const Space space{metric, &active_kernels()};
  const size_t features = column_count(left);
  const bool by_products = !space.is_l1() && std::holds_alternative<ByteMatrix>(left) &&
                           std::holds_alternative<ByteMatrix>(right) && out.rows >= 16 &&
                           features <= max_byte_product_depth;
  const Space points_space{by_products ? Metric::cosine : metric, space.kernels};
  const Points left_points(left, points_space);
  const Points right_points(right, points_space);

  const size_t columns = by_products ? 128 : std::min<size_t>(rows_per_pass(2 * features), 256);
  const size_t rows = by_products ? 8 * rows_per_pass(features) + 16 : 120;
  const size_t across = divide_up(out.columns, columns);
  parallel_for(divide_up(out.rows, rows) * across, 1, [&](Block task) {
    const Patch patch{stretch(task.first / across, rows, out.rows),
                      stretch(task.first % across, columns, out.columns)};
    if (by_products) {
      fill_by_products(left_points, right_points, space, patch, out);
    } else {
      fill_by_differences(left_points, right_points, patch, out);
    }
  });
}

}  // namespace fastdigits
