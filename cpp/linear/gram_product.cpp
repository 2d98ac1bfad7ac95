#include "linear/gram_product.hpp"

#include "base/parallel.hpp"

namespace fastdigits {

void gram_product(const Samples& samples, const Affine& map, MatrixView<double> out) {
  const PackedAffine<double> packed(map);
  const size_t width = packed.width();
  const size_t block_rows = packed.block_rows();
  PerWorker<Buffer<double>> blocks([&] { return packed.new_block(block_rows); });
  const std::vector<double> totals =
      parallel_sum(row_count(samples), 4 * block_rows, out.rows * width,
                   [&](Block task, std::span<double> sums) {
                     double* block = blocks[task].data();
                     Buffer<double> scores(block_rows * out.rows);
                     for (size_t first = task.first; first < task.end(); first += block_rows) {
                       const size_t count = std::min(block_rows, task.end() - first);
                       packed.load(samples, first, count, block);
                       packed.kernels().multiply_rows({packed.weights(), out.rows, block, count,
                                                       width, scores.data(), block_rows});
                       packed.kernels().multiply({.rows = out.rows,
                                                  .columns = width,
                                                  .depth = count,
                                                  .left = scores.data(),
                                                  .left_stride = block_rows,
                                                  .right = block,
                                                  .right_stride = width,
                                                  .out = sums.data(),
                                                  .out_stride = width,
                                                  .accumulate = true});
                     }
                   });
  for (size_t i = 0; i < out.rows; ++i) std::copy_n(&totals[i * width], out.columns, out.row(i));
}

}  // namespace fastdigits
