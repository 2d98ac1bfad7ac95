// The sum of weight * (row - centre)(row - centre)^T over the rows of a matrix.
//
// Only one triangle is multiplied, and constant columns not at all. Unweighted bytes are
// multiplied exactly. Anything else is standardised in double precision first, so neither its mean
// nor its scale costs accuracy, and single-precision sums run for a few hundred rows at most.
#pragma once

#include "linear/moments.hpp"

namespace fastdigits {

struct GramOptions {
  RowWeights weights;
  std::span<const double> centre;  // empty for the weighted mean
  bool precise = false;            // multiply in double precision, as doubles always are
};

// Fills both triangles of `out`, and returns the weighted mean. Needs at least one row.
std::vector<double> gram(const Samples& samples, const GramOptions& options,
                         MatrixView<double> out);

}  // namespace fastdigits
