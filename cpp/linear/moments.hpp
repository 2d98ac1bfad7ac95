// The mean and the spread of each column, in one pass.
#pragma once

#include <span>
#include <vector>

#include "base/matrix.hpp"

namespace fastdigits {

// One weight for each row, or none at all for weights of 1.
using RowWeights = std::span<const double>;

// A column that is constant on the rows of positive weight has exactly that mean, and a variance
// of exactly 0.
struct ColumnMoments {
  double total_weight;
  std::vector<double> mean;
  std::vector<double> variance;
};

// Needs at least one row.
ColumnMoments column_moments(const Samples& samples, RowWeights weights);

}  // namespace fastdigits
