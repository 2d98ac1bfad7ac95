// Each of these is one pass over the rows, on all threads, in memory that does not grow with them.
#pragma once

#include <span>

#include "mixture/components.hpp"

namespace fastdigits {

// Sums over rows, each weighted by the row's weight and its responsibility.
struct Moments {
  std::span<double> counts;
  MatrixView<double> first;   // of row - origin
  MatrixView<double> second;  // of (row - origin)^2
};

// Fills in each component's moments about its row of `origins`, and returns the weighted sum of the
// log-likelihoods. `row_weights` may be null. See Components for `tolerance`.
double sum_moments(const Samples& samples, const double* row_weights, const Mixture& mixture,
                   MatrixView<const double> origins, double tolerance, const Moments& moments);

// Each row's log-likelihood and most responsible component, and its responsibilities unless that
// view has no columns.
void score_rows(const Samples& samples, const Mixture& mixture, std::span<double> log_likelihoods,
                std::span<int64_t> labels, MatrixView<double> responsibilities);

// log(weight * density) for every row and component.
void log_joint_table(const Samples& samples, const Mixture& mixture, MatrixView<double> table);

}  // namespace fastdigits
