#include "neighbors/grid.hpp"

#include <algorithm>
#include <limits>

#include "base/parallel.hpp"
#include "neighbors/quantile.hpp"

namespace fastdigits {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

// Calls use(i, point) for the point in each rows[i].
template <class Use>
void for_each_point(const Points& points, const std::vector<uint32_t>& rows, const Use& use) {
  std::vector<double> point(points.features());
  for (size_t i = 0; i < rows.size(); ++i) {
    checkpoint();
    points.copy_point(rows[i], point.data());
    use(i, point);
  }
}

// A sample of the rows, without those that stray much further from the centre than most.
std::vector<uint32_t> ordinary_rows(const Points& points, const std::vector<double>& centre) {
  const std::vector<uint32_t> rows = spread_rows(points.size(), sample_size(points.size(), 512));
  std::vector<double> strays(rows.size());
  for_each_point(points, rows, [&](size_t i, const auto& point) {
    double stray = 0;
#pragma omp simd reduction(max : stray)
    for (size_t j = 0; j < centre.size(); ++j) {
      const double gap = std::abs(point[j] - centre[j]);
      stray = gap > stray ? gap : stray;
    }
    strays[i] = stray > 0 ? stray : 0;
  });
  const double most = 2 * quantile(strays, 0.95);
  std::vector<uint32_t> kept;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (strays[i] <= most || most == 0) kept.push_back(rows[i]);
  }
  return kept;
}

float rounded_up(double radius) {
  return radius < 1e38 ? static_cast<float>(radius * (1 + 1e-6))
                       : std::numeric_limits<float>::infinity();
}

}  // namespace

Grid::Grid(const Points& references)
    : origin_(references.features()),
      is_identity_(references.bytes() != nullptr && !references.space().is_cosine()) {
  if (is_identity_) return;
  const RowKernels<double>& kernels = references.space().kernels->double_rows;
  std::vector<double> low(origin_.size(), infinity);
  std::vector<double> high(origin_.size(), -infinity);
  std::vector<double> at_centre(origin_.size());
  std::vector<double> previous;
  double squared_steps = 0;
  const std::vector<double> centre = robust_centre(references);
  const std::vector<uint32_t> rows = ordinary_rows(references, centre);
  for_each_point(references, rows, [&](size_t i, const auto& point) {
    for (size_t j = 0; j < point.size(); ++j) {
      low[j] = std::min(low[j], point[j]);
      high[j] = std::max(high[j], point[j]);
    }
    for (size_t j = 0; j < point.size(); ++j) at_centre[j] += point[j] == centre[j] ? 1.0 : 0.0;
    if (i > 0)
      squared_steps += kernels.l2.difference(previous.data(), point.data(), 1, point.size());
    previous = point;
  });
  double range = 0;
  for (size_t j = 0; j < low.size(); ++j) range = std::max(range, high[j] - low[j]);
  // If a slightly coarser grid fits the scan's codes as it is, that saves rounding twice.
  const double deviation =
      std::sqrt(squared_steps / 2 / static_cast<double>(rows.size() * low.size()));
  const double fitting_range = 255 * deviation / references.space().scan().max_deviation;
  if (fitting_range > range && fitting_range < 1.25 * range) range = fitting_range;
  // The limits keep the step, and any distance on the grid, clear of overflow and underflow.
  range = range == 0 ? 255 : std::clamp(range, 0x1p-900, 0x1p900);
  steps_per_unit_ = 255 / range;
  // Features keep inside the overall range, so pixels / 255 land exactly on grid points.
  const double lowest = std::ranges::min(low);
  const double highest_origin = std::ranges::max(high) - range;
  for (size_t j = 0; j < low.size(); ++j) {
    origin_[j] = std::max(lowest, std::min(low[j] / 2 + high[j] / 2 - range / 2, highest_origin));
    // A value that many rows share, as a standardised blank pixel is, should not be rounded.
    const double shared = 4 * at_centre[j] > static_cast<double>(rows.size()) ? centre[j] : low[j];
    const double position = (shared - origin_[j]) * steps_per_unit_;
    if (position > 0 && position < 255)
      origin_[j] += (position - std::round(position)) / steps_per_unit_;
  }
}

GridRows Grid::quantise(const Points& points) const {
  if (is_identity_ && points.bytes() != nullptr) return {*points.bytes(), {}, {}};
  const size_t features = points.features();
  GridRows out{{}, Buffer<uint8_t>(points.size() * features), std::vector<Radii>(points.size())};
  out.bytes = {out.storage.data(), points.size(), features};
  parallel_for(points.size(), rows_per_pass(features), [&](Block block) {
    for (size_t row = block.first; row < block.end(); ++row)
      out.radii[row] = quantise_row(points, row, &out.storage[row * features]);
  });
  return out;
}

Radii Grid::quantise_row(const Points& points, size_t row, uint8_t* bytes) const {
  const Space space = points.space();
  const size_t features = points.features();
  const QuantisingError error = points.with_point(row, [&]<class T>(const T* values, double scale) {
    return space.rows<T>().quantise(values, scale, origin_.data(), steps_per_unit_, features,
                                    bytes);
  });
  const double arithmetic_slack = 1e-9 * static_cast<double>(features);
  double below = space.root(error.rounding) + arithmetic_slack;
  double clipping = space.root(error.clipping);
  if (space.is_cosine()) {
    const RowNorm& norm = points.norm(row);
    // The formula for bytes rounds differently from a chord, and a tiny chord squares to zero.
    below += (norm.holds_bytes ? 1e-7 : 1e-150) * steps_per_unit_;
    if (norm.squared == 0) clipping = infinity;  // its distance is 1 by definition
  }
  return {rounded_up(below), rounded_up(below + clipping)};
}

}  // namespace fastdigits
