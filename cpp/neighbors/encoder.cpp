#include "neighbors/encoder.hpp"

#include "neighbors/points.hpp"
#include "neighbors/quantile.hpp"

namespace fastdigits {

Encoder::Encoder(SketchPointer sketch, ByteMatrix references, Space space)
    : sketch_(std::move(sketch)), space_(space), centre_(width()) {
  // A whole code's squared norm stays under 2^29, so no score overflows at any width.
  const auto runs = static_cast<float>(divide_up(width(), code_run));
  max_half_norm_ = std::min(space.scan().max_half_norm, std::sqrt(0x1p28F / runs) - 3);
  max_deviation_ = std::min(space.scan().max_deviation, max_half_norm_ / 6.4F);
  slack_ = 1e-3 * space.root(static_cast<double>(width()));

  const size_t affordable = std::clamp<size_t>((size_t{1} << 22) / width(), 1, 256);
  const std::vector<uint32_t> rows =
      spread_rows(references.rows, std::min(sample_size(references.rows, 256), affordable));
  const std::vector<float> coordinates = sketch_->coordinates(references, rows);
  const MatrixView<const float> sample{coordinates.data(), rows.size(), width()};
  fit_centre(sample);
  std::vector<float> scales(sample.rows);
  for (size_t i = 0; i < sample.rows; ++i) scales[i] = largest_scale(sample.row(i));
  scale_ = quantile(scales, 0.08);
  // At a whole scale about a whole centre, plain features are not rounded at all.
  if (scale_ > 0.9F && width() >= references.columns) scale_ = std::max(std::floor(scale_), 1.0F);
}

// L2 codes are limited in norm, so they centre on the mean; L1 codes only in range.
void Encoder::fit_centre(MatrixView<const float> sample) {
  std::vector<float> low(sample.row(0), sample.row(1));
  std::vector<float> high = low;
  for (size_t i = 0; i < sample.rows; ++i) {
    for (size_t j = 0; j < sample.columns; ++j) {
      centre_[j] += sample.row(i)[j];
      low[j] = std::min(low[j], sample.row(i)[j]);
      high[j] = std::max(high[j], sample.row(i)[j]);
    }
  }
  for (size_t j = 0; j < sample.columns; ++j) {
    centre_[j] = std::round(space_.is_l1() ? (low[j] + high[j]) / 2
                                           : centre_[j] / static_cast<float>(sample.rows));
  }
}

// The largest scale at which this row would not be pulled in.
float Encoder::largest_scale(const float* coordinates) const {
  float furthest = 1;
  float squares = 1e-6F;
#pragma omp simd reduction(max : furthest) reduction(+ : squares)
  for (size_t j = 0; j < width(); ++j) {
    const float offset = std::abs(coordinates[j] - centre_[j]);
    furthest = offset > furthest ? offset : furthest;
    squares += offset * offset;
  }
  const float by_range = static_cast<float>(space_.scan().max_code) / furthest;
  if (space_.is_l1()) return by_range;
  constexpr float tolerated_overshoot = 1.2F;  // clipping one coordinate a little costs L2 little
  return std::min(tolerated_overshoot * by_range,
                  max_deviation_ / std::sqrt(squares / static_cast<float>(width())));
}

}  // namespace fastdigits
