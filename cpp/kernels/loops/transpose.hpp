// Transposition in square tiles of 16-byte vectors, which every instruction set can interleave.
#pragma once

#include "kernels/isa/vector.hpp"

namespace fastdigits {
namespace {

// Within each 16 bytes, alternates the lanes of a and b from lane First on. The recursion spells
// the lanes out, which compiles to one shuffle.
template <size_t First, size_t... Lane, class V>
[[gnu::always_inline]] inline V interleave(V a, V b) {
  constexpr size_t side = 16 / sizeof a[0];
  if constexpr (sizeof...(Lane) * sizeof a[0] < sizeof a) {
    return interleave<First, Lane..., sizeof...(Lane)>(a, b);
  } else {
    return V{(Lane % 2 == 0 ? a : b)[Lane - Lane % side + First + Lane % side / 2]...};
  }
}

// Interleaving the upper half of a tile with the lower, log2(side) times, transposes it.
// Wider vectors hold several tiles, side by side.
template <class V, size_t Side>
[[gnu::always_inline]] inline void transpose_tile(V (&tile)[Side]) {
#pragma GCC unroll 4
  for (size_t round = 1; round < Side; round *= 2) {
    V mixed[Side];
#pragma GCC unroll 8
    for (size_t i = 0; i < Side / 2; ++i) {
      mixed[2 * i] = interleave<0>(tile[i], tile[i + Side / 2]);
      mixed[2 * i + 1] = interleave<Side / 2>(tile[i], tile[i + Side / 2]);
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < Side; ++i) tile[i] = mixed[i];
  }
}

// out[column][row] = row_at(row)[column]
template <class T, class RowAt>
void transpose(const RowAt& row_at, size_t rows, size_t columns, T* out) {
  using V = typename VectorOf<T, 16>::Type;
  constexpr size_t side = sizeof(V) / sizeof(T);
  const size_t tiled_rows = rows - rows % side;
  const size_t tiled_columns = columns - columns % side;
  for (size_t row = 0; row < tiled_rows; row += side) {
    for (size_t column = 0; column < tiled_columns; column += side) {
      V tile[side];
#pragma GCC unroll 16
      for (size_t i = 0; i < side; ++i) tile[i] = load<V>(row_at(row + i) + column);
      transpose_tile(tile);
#pragma GCC unroll 16
      for (size_t i = 0; i < side; ++i) store(out + (column + i) * rows + row, tile[i]);
    }
  }
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = row < tiled_rows ? tiled_columns : 0; column < columns; ++column) {
      out[column * rows + row] = row_at(row)[column];
    }
  }
}

}  // namespace
}  // namespace fastdigits
