// Exact products of a byte matrix's columns with each other.
#pragma once

#include "linear/moments.hpp"

namespace fastdigits {

// Adds the products of the columns that vary, and returns which columns it found sparse. The
// product of columns i <= j is in row j of `out` if j is sparse, and otherwise in row i.
std::vector<bool> add_byte_products(ByteMatrix samples, const ColumnMoments& moments,
                                    MatrixView<double> out);

}  // namespace fastdigits
