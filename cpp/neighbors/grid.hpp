// Points rounded to bytes on one grid, with what the rounding may have done to their distances.
// docs/exactness.md proves the bounds.
#pragma once

#include <vector>

#include "base/buffer.hpp"
#include "neighbors/points.hpp"

namespace fastdigits {

// Covers the rounding of a float64 sum of up to 2^22 terms, with a wide margin.
constexpr double relative_slack = 1 + 1e-8;

// In grid steps, a pair's true distance lies between its byte distance minus both rows' `below`
// and its byte distance plus both rows' `above`.
struct Radii {
  float below = 0;
  float above = 0;
};

struct GridRows {
  ByteMatrix bytes;
  Buffer<uint8_t> storage;   // empty when the points were bytes already
  std::vector<Radii> radii;  // empty when byte distances are the true ones

  Radii radii_of(size_t row) const { return radii.empty() ? Radii{} : radii[row]; }
};

class Grid {
 public:
  // Fits the bulk of the references. Whatever lies outside is clipped, which is safe.
  explicit Grid(const Points& references);

  double steps_per_unit() const { return steps_per_unit_; }
  GridRows quantise(const Points& points) const;
  Radii quantise_row(const Points& points, size_t row, uint8_t* bytes) const;

 private:
  std::vector<double> origin_;
  double steps_per_unit_ = 1;
  bool is_identity_;
};

}  // namespace fastdigits
