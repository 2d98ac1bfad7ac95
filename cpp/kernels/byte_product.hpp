// Exact dot products between rows of unsigned bytes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fastdigits {

// 255 * 255 * 65536 < 2^32, so no sum wraps.
constexpr std::size_t max_byte_product_depth = 65536;

struct ByteProductKernels {
  // Rows of the right operand are packed, and results are written, in multiples of this.
  std::size_t panel_rows;

  // Words that one row of either operand takes once it is packed.
  std::size_t (*packed_words)(std::size_t depth);

  // Both take `count` rows of `depth` bytes, `stride` bytes apart. pack_right writes rows of zeros
  // to fill its last panel.
  void (*pack_left)(const uint8_t* rows, std::size_t count, std::size_t depth, std::size_t stride,
                    uint32_t* packed);
  void (*pack_right)(const uint8_t* rows, std::size_t count, std::size_t depth, std::size_t stride,
                     uint32_t* packed);

  // out[i * out_stride + j] = left row i . right row j
  void (*multiply)(const uint32_t* left, std::size_t left_rows, const uint32_t* right,
                   std::size_t right_rows, std::size_t depth, uint32_t* out,
                   std::size_t out_stride);
};

}  // namespace fastdigits
