#pragma once

#include "neighbors/metric.hpp"

namespace fastdigits {

// Every distance, with the same value that a search gives. Both sides have fewer than 2^32 rows.
void pairwise_distances(const Samples& left, const Samples& right, Metric metric,
                        MatrixView<double> out);

}  // namespace fastdigits
