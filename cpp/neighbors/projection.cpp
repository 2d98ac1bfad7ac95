#include "neighbors/projection.hpp"

#include "base/parallel.hpp"

namespace fastdigits {

CentredSample::CentredSample(ByteMatrix bytes, RowList sample)
    : rows(sample.size()),
      stride(round_up(bytes.columns, 16)),
      mean(bytes.columns),
      values(rows * stride) {
  std::vector<uint32_t> totals(bytes.columns);
  for (const uint32_t row : sample) {
    std::transform(totals.begin(), totals.end(), bytes.row(row), totals.begin(), std::plus());
  }
  std::ranges::transform(totals, mean.begin(), [&](uint32_t total) {
    return static_cast<uint8_t>((total + rows / 2) / rows);
  });
  parallel_for(rows, 128, [&](Block block) {
    for (size_t i = block.first; i < block.end(); ++i) {
      const uint8_t* row = bytes.row(sample[i]);
      float* out = values.data() + i * stride;
      std::fill(
          std::transform(row, row + bytes.columns, mean.data(), out,
                         [](int value, int centre) { return static_cast<float>(value - centre); }),
          out + stride, 0.0F);
    }
  });
}

void multiply_in_parallel(const Product<float>& product, const Kernels& kernels) {
  parallel_for(product.rows, 36, [&](Block block) {
    Product<float> part = product;
    part.rows = block.count;
    part.left += block.first * product.left_stride;
    part.out += block.first * product.out_stride;
    kernels.dense_float.multiply(part);
  });
}

}  // namespace fastdigits
