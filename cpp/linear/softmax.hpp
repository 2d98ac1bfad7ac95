#pragma once

#include "base/matrix.hpp"

namespace fastdigits {

// Turns each row of scores into probabilities, or into their logarithms.
void softmax(MatrixView<const double> scores, bool logarithms, MatrixView<double> out);

}  // namespace fastdigits
