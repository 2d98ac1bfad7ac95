// Floating-point matrix kernels, for blocks that fit in cache. They start no threads.
#pragma once

#include <cstddef>

namespace fastdigits {

// out = left * right, or out += left * right. Strides count elements.
// Each output is summed in order of depth, so it does not depend on the other rows or columns.
template <class T>
struct Product {
  std::size_t rows;
  std::size_t columns;  // a multiple of DenseKernels::lanes
  std::size_t depth;
  const T* left;
  std::size_t left_stride;
  std::size_t left_step = 1;  // swap with left_stride to multiply by the transpose
  const T* right;
  std::size_t right_stride;
  T* out;
  std::size_t out_stride;
  bool accumulate = false;
};

template <class T>
struct DenseKernels {
  std::size_t lanes;
  void (*multiply)(const Product<T>& product);
};

}  // namespace fastdigits
