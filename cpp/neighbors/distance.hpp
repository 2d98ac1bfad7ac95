// The distances that users see. Each is a function of its two rows' values alone: not of their
// dtype, the other rows, the instruction set or the route that the search took.
#pragma once

#include <span>
#include <vector>

#include "base/parallel.hpp"
#include "neighbors/points.hpp"

namespace fastdigits {

// From the exact sum of squared differences between two rows of byte values.
double byte_cosine_distance(double squared_distance, const RowNorm& a, const RowNorm& b);

// Holds scratch space, so each worker needs its own.
class ExactDistances {
 public:
  ExactDistances(const Points& queries, const Points& references)
      : queries_(queries), references_(references), space_(references.space()) {}

  size_t features() const { return queries_.features(); }

  // The result lasts until the next call.
  std::span<const double> measure(size_t query, std::span<const uint32_t> rows);

 private:
  void measure_bytes(size_t query, std::span<const uint32_t> rows);
  double norm_distance(size_t row);
  double cosine_distance(size_t query, size_t row);
  double rescaled_l2(size_t row, bool tiny);
  double point_difference(size_t row) const;

  const Points& queries_;
  const Points& references_;
  Space space_;
  Pacer pacer_;
  std::vector<double> point_;
  std::vector<double> scratch_;
  std::vector<uint64_t> sums_;
  std::vector<double> distances_;
};

}  // namespace fastdigits
