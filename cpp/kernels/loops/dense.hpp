#pragma once

#include "kernels/dense.hpp"
#include "kernels/loops/tile.hpp"

namespace fastdigits {
namespace {

template <class T, size_t Rows, size_t Vectors>
[[gnu::noinline]] void multiply_tile(const Product<T>& p, size_t first_row, size_t first_column,
                                     size_t first_step, size_t end_step) {
  const T* left = p.left + first_row * p.left_stride;
  T* out = p.out + first_row * p.out_stride + first_column;
  const size_t left_stride = p.left_stride;
  const size_t left_step = p.left_step;
  const size_t out_stride = p.out_stride;
  const bool resume = p.accumulate || first_step > 0;

  Tile<FloatDot<T>, Rows, Vectors> tile;
  tile.each([&](Vector<T>& sum, size_t row, size_t vector) {
    sum = resume ? load<Vector<T>>(out + row * out_stride + vector * lanes<T>) : Vector<T>{};
  });
  tile.accumulate(
      [&](size_t row, size_t step) { return left + row * left_stride + step * left_step; },
      p.right + first_column, p.right_stride, first_step, end_step);
  tile.each([&](const Vector<T>& sum, size_t row, size_t vector) {
    store(out + row * out_stride + vector * lanes<T>, sum);
  });
}

template <class T>
void multiply_dense(const Product<T>& p) {
  // This many steps of one tile-wide strip of the right operand stay in the first-level cache.
  constexpr size_t block_steps = 16384 / (tile_vectors * sizeof(Vector<T>));
  size_t step = 0;
  do {
    const size_t end_step = lesser(step + block_steps, p.depth);
    for (size_t column = 0; column < p.columns; column += tile_vectors * lanes<T>) {
      with_count<tile_vectors>((p.columns - column) / lanes<T>, [&](auto vectors) {
        for (size_t row = 0; row < p.rows; row += tile_rows) {
          with_count<tile_rows>(p.rows - row, [&](auto rows) {
            multiply_tile<T, decltype(rows)::value, decltype(vectors)::value>(p, row, column, step,
                                                                              end_step);
          });
        }
      });
    }
    step = end_step;
  } while (step < p.depth);
}

template <class T>
constexpr DenseKernels<T> dense_kernels{.lanes = lanes<T>, .multiply = multiply_dense<T>};

}  // namespace
}  // namespace fastdigits
