// A panel holds word 0 of each of its rows, then word 1, and so on. The last word of a right row
// is the value its sums start from, which undoes the offset of the left operand.
#pragma once

#include "kernels/byte_product.hpp"
#include "kernels/loops/tile.hpp"

namespace fastdigits {
namespace {

constexpr size_t byte_panel_rows = 16;
constexpr size_t byte_panel_vectors = byte_panel_rows / lanes<uint32_t>;
constexpr size_t values_per_word = sizeof(uint32_t) / sizeof(ByteDot::Left);

size_t byte_product_words(size_t depth) {
  return (depth + values_per_word - 1) / values_per_word + 1;
}

template <class Value>
void store_values(const uint8_t* __restrict bytes, size_t count, int offset,
                  void* __restrict words) {
  for (size_t i = 0; i < count; ++i) {
    store(static_cast<char*>(words) + i * sizeof(Value), static_cast<Value>(bytes[i] - offset));
  }
}

void pack_left_bytes(const uint8_t* rows, size_t count, size_t depth, size_t stride,
                     uint32_t* packed) {
  const size_t words = byte_product_words(depth);
  for (size_t row = 0; row < count; ++row) {
    uint32_t* out = packed + row * words;
    out[depth / values_per_word] = 0;
    store_values<ByteDot::Left>(rows + row * stride, depth, ByteDot::left_offset, out);
  }
}

// Panels are as wide as the tile, except the last, so that few rows are not padded to many.
template <class Body>
void for_each_byte_panel(size_t count, const Body& body) {
  constexpr size_t most = tile_vectors / byte_panel_vectors;
  const size_t units = (count + byte_panel_rows - 1) / byte_panel_rows;
  for (size_t unit = 0; unit < units; unit += greater<size_t>(most, 1)) {
    with_count<(most > 1 ? most : 1)>(units - unit, [&](auto size) {
      body(unit * byte_panel_rows, Count<decltype(size)::value * byte_panel_rows>{});
    });
  }
}

void pack_right_bytes(const uint8_t* rows, size_t count, size_t depth, size_t stride,
                      uint32_t* packed) {
  const size_t words = byte_product_words(depth);
  const size_t whole_words = depth / values_per_word;
  for_each_byte_panel(count, [&](size_t first, auto size) {
    constexpr size_t width = decltype(size)::value;
    uint32_t* panel = packed + first * words;
    __builtin_memset(panel, 0, width * words * sizeof(uint32_t));
    for (size_t row = 0; row < lesser(width, count - first); ++row) {
      const uint8_t* bytes = rows + (first + row) * stride;
      for (size_t word = 0; word < whole_words; ++word) {
        store_values<ByteDot::Right>(bytes + word * values_per_word, values_per_word, 0,
                                     panel + word * width + row);
      }
      store_values<ByteDot::Right>(bytes + whole_words * values_per_word, depth % values_per_word,
                                   0, panel + whole_words * width + row);
      uint32_t total = 0;
      for (size_t i = 0; i < depth; ++i) total += bytes[i];
      panel[(words - 1) * width + row] = total * ByteDot::left_offset;
    }
  });
}

template <size_t Rows, size_t Width>
[[gnu::noinline]] void multiply_byte_tile(const uint32_t* left, const uint32_t* panel, size_t words,
                                          uint32_t* out, size_t out_stride) {
  Tile<ByteDot, Rows, Width / lanes<uint32_t>> tile;
  tile.each([&](Words& sum, size_t, size_t vector) {
    sum = load<Words>(panel + (words - 1) * Width + vector * lanes<uint32_t>);
  });
  tile.accumulate([&](size_t row, size_t step) { return left + row * words + step; }, panel, Width,
                  0, words - 1);
  tile.each([&](const Words& sum, size_t row, size_t vector) {
    store(out + row * out_stride + vector * lanes<uint32_t>, sum);
  });
}

void multiply_bytes(const uint32_t* left, size_t left_rows, const uint32_t* right,
                    size_t right_rows, size_t depth, uint32_t* out, size_t out_stride) {
  const size_t words = byte_product_words(depth);
  for_each_byte_panel(right_rows, [&](size_t first, auto size) {
    for (size_t row = 0; row < left_rows; row += tile_rows) {
      with_count<tile_rows>(left_rows - row, [&](auto rows) {
        multiply_byte_tile<decltype(rows)::value, decltype(size)::value>(
            left + row * words, right + first * words, words, out + row * out_stride + first,
            out_stride);
      });
    }
  });
}

constexpr ByteProductKernels byte_product_kernels{
    .panel_rows = byte_panel_rows,
    .packed_words = byte_product_words,
    .pack_left = pack_left_bytes,
    .pack_right = pack_right_bytes,
    .multiply = multiply_bytes,
};

}  // namespace
}  // namespace fastdigits
