// Floating-point matrix kernels, for blocks that fit in cache. They start no threads.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/element.hpp"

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
  std::size_t lookahead = 0;  // how far on the next product's operands lie, to fetch them early
};

// out[i * out_stride + j] = left row i . right row j. The vectors run along the rows, so neither
// count is padded. Each output is summed in one order, whatever the other rows are.
template <class T>
struct RowProduct {
  const T* left;
  std::size_t left_rows;
  const T* right;
  std::size_t right_rows;
  std::size_t width;  // of the rows of both operands; a multiple of DenseKernels::lanes
  T* out;
  std::size_t out_stride;
};

// out[i * out_stride + j] = rows[i * stride + j] - centre[j], for `count` rows of `columns` values.
// The subtraction is in the wider of the two types. The rest of each output row is left as it is.
template <class In, class T>
using CentreRows = void (*)(const In* rows, std::size_t count, std::size_t columns,
                            std::size_t stride, const T* centre, T* out, std::size_t out_stride);

template <class T>
struct DenseKernels {
  std::size_t lanes;
  void (*multiply)(const Product<T>& product);
  void (*multiply_rows)(const RowProduct<T>& product);

  // Turns the first `columns` scores of each row into probabilities, in place, and writes the log
  // of each row's summed exponentials, unless given null. `stride` is a multiple of `lanes`; the
  // padding may hold anything, and is zero afterwards up to the next multiple of `lanes`. A
  // probability below about 1e-26 (float) or 1e-260 (double) becomes 0, so none is denormal.
  // Infinite scores that are the row's largest share it equally. One NaN makes the whole row NaN.
  void (*softmax)(T* scores, std::size_t rows, std::size_t columns, std::size_t stride,
                  double* log_normalisers);

  // Exponentiates values that are at most 0, in place, up to the next multiple of the lanes.
  void (*exponentiate)(T* values, std::size_t count);

  CentreRows<uint8_t, T> centre_bytes;
  CentreRows<float, T> centre_floats;
  CentreRows<double, T> centre_doubles;

  template <class In>
  CentreRows<In, T> centre_rows() const {
    return for_element<In>(centre_bytes, centre_floats, centre_doubles);
  }
};

}  // namespace fastdigits
