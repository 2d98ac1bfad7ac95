// Distances from a group of rows to a few centres.
//
// A group is a run of panels, each as wide as the register tile. A panel holds feature 0 of each
// of its rows, then feature 1, and so on.
#pragma once

#include "kernels/loops/tile.hpp"
#include "kernels/loops/transpose.hpp"
#include "kernels/mixture.hpp"

namespace fastdigits {
namespace {

template <class T>
constexpr size_t group_panel_rows = tile_vectors * lanes<T>;

// The subtraction is in the wider of the two types.
template <class In, class T>
void pack_group(const In* rows, size_t count, size_t depth, const double* origin,
                T* __restrict group) {
  using Wide = decltype(In{} + T{});
  constexpr size_t side = 16 / sizeof(T);
  constexpr size_t width = group_panel_rows<T>;
  constexpr size_t strip = 256;
  for (size_t first = 0; first < depth; first += strip) {
    const size_t size = lesser(strip, depth - first);
    Wide centre[strip];
    for (size_t j = 0; j < size; ++j) centre[j] = static_cast<Wide>(origin[first + j]);
    for (size_t row = 0; row < group_rows; row += side) {
      alignas(64) T centred[side][strip];
      for (size_t i = 0; i < side; ++i) {
        const In* in = rows + lesser(row + i, count - 1) * depth + first;
        for (size_t j = 0; j < size; ++j) centred[i][j] = static_cast<T>(in[j] - centre[j]);
      }
      T* out = group + (row / width * depth + first) * width + row % width;
      size_t j = 0;
      for (; j + lanes<T> <= size; j += lanes<T>) {
        Vector<T> tile[side];
#pragma GCC unroll 4
        for (size_t i = 0; i < side; ++i) tile[i] = load<Vector<T>>(centred[i] + j);
        transpose_tile(tile);
#pragma GCC unroll 16
        for (size_t i = 0; i < lanes<T>; ++i) {
          __builtin_memcpy(out + (j + i) * width,
                           reinterpret_cast<const char*>(&tile[i % side]) + i / side * 16, 16);
        }
      }
      for (; j < size; ++j) {
        for (size_t i = 0; i < side; ++i) out[j * width + i] = centred[i][j];
      }
    }
  }
}

template <class T, size_t Centres>
[[gnu::noinline]] void distance_tile(const T* panel, size_t depth, const T* centres, T* out) {
  Tile<FloatDot<T>, Centres, tile_vectors> tile;
  tile.each([](Vector<T>& sum, size_t, size_t) { sum = Vector<T>{}; });
  for (size_t feature = 0; feature < depth; ++feature) {
    const T* values = panel + feature * group_panel_rows<T>;
    tile.each([&](Vector<T>& sum, size_t centre, size_t vector) __attribute__((always_inline)) {
      const Vector<T> gap =
          load<Vector<T>>(values + vector * lanes<T>) - centres[centre * depth + feature];
      sum = multiply_add(gap, gap, sum);
    });
  }
  tile.each([&](const Vector<T>& sum, size_t centre, size_t vector) {
    store(out + centre * group_rows + vector * lanes<T>, sum);
  });
}

template <class T>
void group_distances(const T* group, size_t depth, const T* centres, size_t count, T* out) {
  constexpr size_t most = tile_rows - 1;  // the differences need registers too
  for (size_t row = 0; row < group_rows; row += group_panel_rows<T>) {
    for (size_t centre = 0; centre < count; centre += most) {
      with_count<most>(count - centre, [&](auto size) {
        distance_tile<T, decltype(size)::value>(
            group + row * depth, depth, centres + centre * depth, out + centre * group_rows + row);
      });
    }
  }
}

template <class T>
uint64_t nearest_centres(const T* distances, size_t count, T* least, int32_t* centres) {
  constexpr size_t vectors = 4;  // at a time, so that no comparison waits for the last
  alignas(64) T numbers[group_rows];
  for (size_t row = 0; row < group_rows; row += vectors * lanes<T>) {
    Vector<T> best[vectors];
    Vector<T> chosen[vectors];
    Vector<T> number{};
    for (size_t v = 0; v < vectors; ++v) {
      best[v] = load<Vector<T>>(distances + row + v * lanes<T>);
      chosen[v] = number;
    }
    for (size_t centre = 1; centre < count; ++centre) {
      number += 1;
#pragma GCC unroll 4
      for (size_t v = 0; v < vectors; ++v) {
        const auto distance = load<Vector<T>>(distances + centre * group_rows + row + v * lanes<T>);
        chosen[v] = distance < best[v] ? number : chosen[v];
        best[v] = lesser(distance, best[v]);
      }
    }
    for (size_t v = 0; v < vectors; ++v) {
      store(least + row + v * lanes<T>, best[v]);
      store(numbers + row + v * lanes<T>, chosen[v]);
    }
  }
  alignas(64) int32_t found[group_rows];
  for (size_t row = 0; row < group_rows; ++row) found[row] = static_cast<int32_t>(numbers[row]);
  uint64_t changed = 0;
#pragma GCC unroll 16
  for (size_t row = 0; row < group_rows; row += lanes<int32_t>) {
    const auto now = load<Vector<int32_t>>(found + row);
    changed |= uint64_t{at_most(Vector<int32_t>{}, now == load<Vector<int32_t>>(centres + row))}
               << row;
    store(centres + row, now);
  }
  return changed;
}

}  // namespace
}  // namespace fastdigits
