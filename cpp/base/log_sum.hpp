#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "base/matrix.hpp"

namespace fastdigits {

// The sum of weight * log(value), for values from 1 to 2^32. With null for the weights, one
// logarithm serves many.
inline double weighted_log_sum(std::span<const double> values, const double* weights) {
  const size_t run = weights != nullptr ? 1 : 16;
  double sum = 0;
  for (size_t first = 0; first < values.size(); first += run) {
    const auto part = values.subspan(first, std::min(run, values.size() - first));
    sum += std::log(std::reduce(part.begin(), part.end(), 1.0, std::multiplies())) *
           (weights != nullptr ? weights[first] : 1);
  }
  return sum;
}

}  // namespace fastdigits
