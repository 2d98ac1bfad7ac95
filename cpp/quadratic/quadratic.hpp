// Support vector machines with the kernel (x . y)^2, one for each class against the rest.
//
// Each machine is kept as the quadratic form that its support vectors add up to, so its size and
// its speed do not depend on how many they are. A form is the coefficient of x[i] * x[j] for each
// i and each j <= i, in that order.
#pragma once

#include <span>

#include "base/matrix.hpp"

namespace fastdigits {

// Rows to be fitted are a multiple of this long, which suits every instruction set.
inline constexpr size_t quadratic_step = 16;

constexpr size_t triangle_size(size_t side) { return side * (side + 1) / 2; }

// Minimises |S|^2 / 2 + cost * sum(max(0, 1 - sign * x^T S x)^2) over symmetric S, for each class.
// Stops once the root mean square of the dual gradient is about `tolerance`.
void fit_quadratic(MatrixView<const float> rows, std::span<const int64_t> labels, double cost,
                   double tolerance, MatrixView<float> forms);

// The value of each form at each row.
void score_quadratic(MatrixView<const float> rows, MatrixView<const float> forms,
                     MatrixView<float> scores);

}  // namespace fastdigits
