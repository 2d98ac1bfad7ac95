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
      std::copy_n(scores.row(block.first + row), columns, &padded[row * stride]);
    }
    kernels.softmax(padded.data(), block.count, columns, stride, normalisers.data());
    for (size_t row = 0; row < block.count; ++row) {
      const double* given = scores.row(block.first + row);
      for (size_t i = 0; i < columns; ++i) {
        out.row(block.first + row)[i] =
            logarithms ? given[i] - normalisers[row] : padded[row * stride + i];
      }
    }
  });
}

}  // namespace fastdigits
