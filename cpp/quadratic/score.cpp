// Each lane holds a different row, and the products x[i] * x[j] are never formed: for each i, one
// small matrix product sums over j.
#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "kernels/kernels.hpp"
#include "quadratic/quadratic.hpp"

namespace fastdigits {
namespace {

// Whole vectors on every instruction set, and an odd number of cache lines, which spreads the
// columns over the cache's sets.
constexpr size_t block_rows = 48;

}  // namespace

void score_quadratic(MatrixView<const float> rows, MatrixView<const float> forms,
                     MatrixView<float> scores) {
  const DenseKernels<float>& dense = active_kernels().dense<float>();
  parallel_for(rows.rows, block_rows, [&](Block block) {
    const size_t width = round_up(block.count, dense.lanes);
    Buffer<float> columns(rows.columns * width, 0);
    Buffer<float> sums(forms.rows * width);
    Buffer<float> totals(forms.rows * width, 0);
    for (size_t row = 0; row < block.count; ++row) {
      for (size_t i = 0; i < rows.columns; ++i)
        columns[i * width + row] = rows.row(block.first + row)[i];
    }
    for (size_t i = 0; i < rows.columns; ++i) {
      if (i % 32 == 31) checkpoint();  // for thousands of classes
      dense.multiply({.rows = forms.rows,
                      .columns = width,
                      .depth = i + 1,
                      .left = forms.data + triangle_size(i),
                      .left_stride = forms.columns,
                      .right = columns.data(),
                      .right_stride = width,
                      .out = sums.data(),
                      .out_stride = width});
      for (size_t form = 0; form < forms.rows; ++form) {
#pragma omp simd
        for (size_t row = 0; row < width; ++row)
          totals[form * width + row] += sums[form * width + row] * columns[i * width + row];
      }
    }
    for (size_t row = 0; row < block.count; ++row) {
      for (size_t form = 0; form < forms.rows; ++form)
        scores.row(block.first + row)[form] = totals[form * width + row];
    }
  });
}

}  // namespace fastdigits
