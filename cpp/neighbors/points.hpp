// Rows as a metric sees them: as they are, or scaled to unit length for cosine.
#pragma once

#include <algorithm>
#include <vector>

#include "neighbors/metric.hpp"

namespace fastdigits {

// A sum of squares outside this range may have lost terms, and is taken again at another scale.
constexpr double tiny_sum = 0x1p-900;
constexpr double huge_sum = 0x1p1000;
constexpr double rescaling = 0x1p600;

struct RowNorm {
  double squared;
  double inverse;   // 0 for a row of zeros
  double prescale;  // a power of two, applied before the two above; 1 for ordinary magnitudes
  bool holds_bytes;
};

class Points {
 public:
  Points(const Samples& samples, Space space);

  size_t size() const { return row_count(samples_); }
  size_t features() const { return column_count(samples_); }
  Space space() const { return space_; }
  const ByteMatrix* bytes() const { return std::get_if<ByteMatrix>(&samples_); }
  const Samples& samples() const { return samples_; }
  const RowNorm& norm(size_t row) const { return norms_[row]; }  // cosine only

  // Returns use(values, scale), where the point is values * scale.
  template <class Use>
  auto with_point(size_t row, const Use& use) const {
    if (space_.is_cosine() && norms_[row].prescale != 1) {
      std::vector<double> values(features());
      copy_scaled(row, norms_[row].prescale, values.data());
      return use(static_cast<const double*>(values.data()), norms_[row].inverse);
    }
    const double scale = space_.is_cosine() ? norms_[row].inverse : 1.0;
    return std::visit([&](const auto& view) { return use(view.row(row), scale); }, samples_);
  }

  void copy_point(size_t row, double* out) const;
  void copy_scaled(size_t row, double scale, double* out) const;

 private:
  void measure_norms();

  Samples samples_;
  Space space_;
  std::vector<RowNorm> norms_;
};

// A centre that a few wild rows cannot move: the median of three medians of three, by feature.
std::vector<double> robust_centre(const Points& points);

// Rows per task, for a pass that does a few operations on each value.
constexpr size_t rows_per_pass(size_t features) {
  return divide_up(size_t{1} << 16, features + 16);
}

// About `count` row numbers spread over [0, size), in order. Each `draw` gives other rows.
std::vector<uint32_t> spread_rows(size_t size, size_t count, unsigned draw = 0);

}  // namespace fastdigits
