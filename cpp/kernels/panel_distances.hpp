// Distances between all the rows of two panels, summed in exactly the order of kernels/rows.hpp.
//
// A panel holds a row in each lane. Its features are sorted into runs: one for each running sum,
// then one for those left over. A feature that is zero in both panels adds nothing, and is skipped.
#pragma once

#include "kernels/rows.hpp"

namespace fastdigits {

struct Panel {
  const double* values;     // for each run, each feature of the run, and each row
  const uint64_t* nonzero;  // for each run, a bit for each feature, padded to whole words
};

struct PanelDistanceKernels {
  std::size_t panel_rows;

  // out[left row * out_stride + right row], in the metric's own power.
  using Sums = void (*)(Panel left, Panel right, std::size_t features, double* out,
                        std::size_t out_stride);
  Sums l2;
  Sums l1;
};

}  // namespace fastdigits
