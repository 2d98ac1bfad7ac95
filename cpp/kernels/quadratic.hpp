// A symmetric matrix S, held as its lower triangle of square blocks with `lanes` rows each.
// Blocks are stored row after row, and so are the values in a block.
#pragma once

#include <cstddef>

namespace fastdigits {

// `size`, the length of x, is a multiple of `lanes`.
struct QuadraticKernels {
  std::size_t lanes;

  // x^T S x
  float (*evaluate)(const float* blocks, const float* x, std::size_t size);

  // S += weight * x x^T
  void (*add_outer)(float* blocks, const float* x, std::size_t size, float weight);
};

}  // namespace fastdigits
