#include "neighbors/points.hpp"

#include <algorithm>
#include <random>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace fastdigits {
namespace {

template <class T>
void scale_values(const T* values, size_t size, double scale, double* out) {
  for (size_t i = 0; i < size; ++i) out[i] = static_cast<double>(values[i]) * scale;
}

class NormGauge {
 public:
  NormGauge(const Points& points, const Kernels& kernels)
      : points_(points), kernels_(kernels), zeros_(points.features()), bytes_(points.features()) {}

  RowNorm measure(ByteMatrix view, uint32_t row) {
    uint64_t squared = 0;
    kernels_.scan_l2.byte_distances(bytes_.data(), view.data, view.columns, &row, 1, &squared);
    return make(static_cast<double>(squared), 1, true);
  }

  template <class T>
  RowNorm measure(MatrixView<const T> view, uint32_t row) {
    const double squared = squared_norm(view.row(row));
    if (squared == std::floor(squared) &&
        kernels_.rows<T>().narrow(view.row(row), view.columns, bytes_.data())) {
      return make(squared, 1, true);
    }
    if (squared >= tiny_sum && squared <= huge_sum) return make(squared, 1, false);
    const double prescale = squared < 1 ? rescaling : 1 / rescaling;
    std::vector<double> scaled(view.columns);
    points_.copy_scaled(row, prescale, scaled.data());
    return make(squared_norm(scaled.data()), prescale, false);
  }

 private:
  template <class T>
  double squared_norm(const T* values) const {
    return kernels_.rows<T>().l2.difference(zeros_.data(), values, 1, zeros_.size());
  }

  static RowNorm make(double squared, double prescale, bool holds_bytes) {
    return {squared, squared > 0 ? 1 / std::sqrt(squared) : 0, prescale, holds_bytes};
  }

  const Points& points_;
  const Kernels& kernels_;
  std::vector<double> zeros_;
  std::vector<uint8_t> bytes_;  // zeros for byte rows, scratch for the others
};

}  // namespace

Points::Points(const Samples& samples, Space space) : samples_(samples), space_(space) {
  if (space.is_cosine()) measure_norms();
}

void Points::measure_norms() {
  norms_.resize(size());
  PerWorker<NormGauge> gauges([&] { return NormGauge(*this, *space_.kernels); });
  parallel_for(size(), rows_per_pass(features()), [&](Block block) {
    for (auto row = static_cast<uint32_t>(block.first); row < block.end(); ++row) {
      norms_[row] =
          std::visit([&](auto view) { return gauges[block].measure(view, row); }, samples_);
    }
  });
}

void Points::copy_point(size_t row, double* out) const {
  with_point(
      row, [&](const auto* values, double scale) { scale_values(values, features(), scale, out); });
}

void Points::copy_scaled(size_t row, double scale, double* out) const {
  std::visit([&](auto view) { scale_values(view.row(row), view.columns, scale, out); }, samples_);
}

std::vector<double> robust_centre(const Points& points) {
  const auto median = [](double a, double b, double c) {
    return std::max(std::min(a, b), std::min(std::max(a, b), c));
  };
  const size_t features = points.features();
  std::vector<uint32_t> rows = spread_rows(points.size(), 9, 1);
  rows.resize(9, rows[0]);
  Buffer<double> sample(rows.size() * features);
  for (size_t i = 0; i < rows.size(); ++i) points.copy_point(rows[i], &sample[i * features]);
  std::vector<double> centre(features);
  for (size_t j = 0; j < features; ++j) {
    const auto at = [&](size_t i) { return sample[i * features + j]; };
    const auto of = [&](size_t i) { return median(at(i), at(i + 3), at(i + 6)); };
    centre[j] = median(of(0), of(1), of(2));
  }
  return centre;
}

std::vector<uint32_t> spread_rows(size_t size, size_t count, unsigned draw) {
  // One row from each stretch, at random: a fixed stride could fall in step with the classes.
  std::minstd_rand random(draw + 1);
  std::vector<uint32_t> rows(std::min(size, count));
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t first = size * i / rows.size();
    rows[i] = static_cast<uint32_t>(first + random() % (size * (i + 1) / rows.size() - first));
  }
  return rows;
}

}  // namespace fastdigits
