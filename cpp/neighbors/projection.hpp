// What the principal and the group sketches share.
#pragma once

#include <algorithm>

#include "base/buffer.hpp"
#include "neighbors/sketch.hpp"

namespace fastdigits {

// Exact dot products of byte rows with a fixed set of byte weights.
class ByteProjection {
 public:
  ByteProjection(ByteMatrix weights, const Kernels& kernels)
      : kernels_(kernels.byte_product),
        outputs_(weights.rows),
        words_(kernels_.packed_words(weights.columns)),
        packed_(round_up(outputs_, kernels_.panel_rows) * words_) {
    kernels_.pack_right(weights.data, outputs_, weights.columns, weights.columns, packed_.data());
  }

  // Calls use(i, products) for each rows[i].
  template <class Use>
  void apply(ByteMatrix bytes, RowList rows, const Use& use) const {
    constexpr size_t block = 24;
    const size_t stride = round_up(outputs_, kernels_.panel_rows);
    Buffer<uint32_t> left(block * words_);
    Buffer<uint32_t> products(block * stride);
    for (size_t first = 0; first < rows.size(); first += block) {
      const size_t count = std::min(block, rows.size() - first);
      for (size_t i = 0; i < count; ++i) {
        if (first + i + 2 < rows.size()) bytes.prefetch(rows[first + i + 2]);
        kernels_.pack_left(bytes.row(rows[first + i]), 1, bytes.columns, 0, &left[i * words_]);
      }
      kernels_.multiply(left.data(), count, packed_.data(), outputs_, bytes.columns,
                        products.data(), stride);
      for (size_t i = 0; i < count; ++i) use(first + i, &products[i * stride]);
    }
  }

 private:
  const ByteProductKernels& kernels_;
  size_t outputs_;
  size_t words_;
  Buffer<uint32_t> packed_;
};

// Some rows, less their mean, as floats padded with zeros to a whole number of vectors.
struct CentredSample {
  CentredSample(ByteMatrix bytes, RowList sample);

  size_t rows;
  size_t stride;
  std::vector<uint8_t> mean;
  Buffer<float> values;
};

// The product, split by rows over the threads.
void multiply_in_parallel(const Product<float>& product, const Kernels& kernels);

}  // namespace fastdigits
