// A few vectors times the Gram matrix, in one pass over the rows and without forming it.
#pragma once

#include "linear/affine.hpp"

namespace fastdigits {

// out = map(samples)^T * (samples - centre): one row for each row of the map's weights.
void gram_product(const Samples& samples, const Affine& map, MatrixView<double> out);

}  // namespace fastdigits
