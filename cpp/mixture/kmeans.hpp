// k-means++ and Lloyd's algorithm, on a sample that is small enough to copy.
#pragma once

#include <span>

#include "base/matrix.hpp"

namespace fastdigits {

// Fills in one centre for each row of `draws`, which holds uniform numbers in [0, 1): a centre is
// the best of as many candidates as there are columns. Lloyd's algorithm then runs until hardly a
// row changes sides, or for `max_iterations`. Centres repeat if there are too few distinct rows.
void kmeans(const Samples& samples, std::span<const double> row_weights,
            MatrixView<const double> draws, size_t max_iterations, MatrixView<double> centres);

}  // namespace fastdigits
