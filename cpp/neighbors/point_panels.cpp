#include "neighbors/point_panels.hpp"

#include <bit>

#include "base/parallel.hpp"

namespace fastdigits {

PointPanels::PointPanels(const Points& points, size_t capacity)
    : points_(points),
      rows_(points.space().kernels->panel_distances.panel_rows),
      words_(running_sums * divide_up(points.features() / running_sums, 64) + 1),
      values_(round_up(capacity, rows_) * points.features()),
      nonzero_(divide_up(capacity, rows_) * words_),
      unpacked_(rows_ * points.features()) {}

void PointPanels::pack(size_t first, size_t count) {
  const size_t features = points_.features();
  const size_t rows = rows_;
  double* values = values_.data();
  nonzero_.fill(0);
  for (size_t start = 0; start < count; start += rows) {
    checkpoint();
    for (size_t i = 0; i < rows; ++i) {
      points_.copy_point(first + std::min(start + i, count - 1), &unpacked_[i * features]);
    }
    uint64_t* nonzero = &nonzero_[start / rows * words_];
    const auto add_run = [&](size_t first_feature, size_t stride, size_t steps) {
      for (size_t step = 0; step < steps; ++step, values += rows) {
        const double* column = &unpacked_[first_feature + step * stride];
        uint64_t bits = 0;
        for (size_t i = 0; i < rows; ++i)
          bits |= std::bit_cast<uint64_t>(values[i] = column[i * features]);
        nonzero[step / 64] |= static_cast<uint64_t>(bits != 0) << step % 64;
      }
      nonzero += divide_up(steps, 64);
    };
    for (size_t run = 0; run < running_sums; ++run)
      add_run(run, running_sums, features / running_sums);
    add_run(features - features % running_sums, 1, features % running_sums);
  }
}

}  // namespace fastdigits
