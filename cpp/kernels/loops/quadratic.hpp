#pragma once

#include "kernels/loops/tile.hpp"
#include "kernels/quadratic.hpp"

namespace fastdigits {
namespace {

float evaluate_quadratic(const float* blocks, const float* x, size_t size) {
  using V = Vector<float>;
  constexpr size_t side = lanes<float>;
  V total{};
  for (size_t first = 0; first < size; first += side) {
    V sums[side] = {};
    for (size_t column = 0; column <= first; column += side, blocks += side * side) {
      // A block below the diagonal also stands for its mirror image.
      const V values = load<V>(x + column) * (column < first ? 2.0F : 1.0F);
#pragma GCC unroll 16
      for (size_t row = 0; row < side; ++row)
        sums[row] = multiply_add(load<V>(blocks + row * side), values, sums[row]);
    }
    V part{};
#pragma GCC unroll 16
    for (size_t row = 0; row < side; ++row)
      part = multiply_add(splat<V>(x[first + row]), sums[row], part);
    total += part;
  }
  float result = 0;
  for (size_t lane = 0; lane < side; ++lane) result += total[lane];
  return result;
}

void add_outer_product(float* __restrict blocks, const float* __restrict x, size_t size,
                       float weight) {
  using V = Vector<float>;
  constexpr size_t side = lanes<float>;
  for (size_t first = 0; first < size; first += side) {
    for (size_t column = 0; column <= first; column += side, blocks += side * side) {
      const V values = load<V>(x + column) * weight;
#pragma GCC unroll 16
      for (size_t row = 0; row < side; ++row) {
        float* target = blocks + row * side;
        store(target, multiply_add(splat<V>(x[first + row]), values, load<V>(target)));
      }
    }
  }
}

constexpr QuadraticKernels quadratic_kernels{
    .lanes = lanes<float>, .evaluate = evaluate_quadratic, .add_outer = add_outer_product};

}  // namespace
}  // namespace fastdigits
