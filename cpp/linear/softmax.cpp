#include "linear/softmax.hpp"

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "kernels/kernels.hpp"

namespace fastdigits {

void softmax(MatrixView<const double> scores, bool logarithms, MatrixView<double> out) {
  const DenseKernels<double>& kernels = active_kernels().dense_double;
  const size_t columns = scores.columns;
  const size_t stride = round_up(columns, kernels.lanes);
  parallel_for(scores.rows, divide_up(8192, stride), [&](Block block) {
    Buffer<double> padded(block.count * stride, 0);
    Buffer<double> normalisers(block.count);
    for (size_t row = 0; row < block.count; ++row) {
      // Measured from the largest score, the normaliser is small and loses no digits.
      const std::span given(scores.row(block.first + row), columns);
      const double top = std::ranges::max(given);
      for (size_t i = 0; i < columns; ++i) {
        padded[row * stride + i] = out.row(block.first + row)[i] = given[i] - top;
      }
    }
    kernels.softmax(padded.data(), block.count, columns, stride,
                    logarithms ? normalisers.data() : nullptr);
    for (size_t row = 0; row < block.count; ++row) {
      double* result = out.row(block.first + row);
      for (size_t i = 0; i < columns; ++i) {
        result[i] = logarithms ? result[i] - normalisers[row] : padded[row * stride + i];
      }
    }
  });
}

}  // namespace fastdigits
