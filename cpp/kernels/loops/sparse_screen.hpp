// Rough distances from a group of rows to each component, from the features that are not blank.
#pragma once

#include "kernels/loops/tile.hpp"
#include "kernels/loops/transpose.hpp"
#include "kernels/mixture.hpp"

namespace fastdigits {
namespace {

// Some consecutive features of each row of a group. Their terms stay in the first-level cache.
struct Slab {
  static constexpr size_t features = 64;
  alignas(64) float values[group_rows][features];  // less the background
  uint64_t nonzero[group_rows];
};

template <class In>
void fill_slab(const In* __restrict rows, size_t count, size_t depth, const double* background,
               size_t size, Slab& __restrict slab) {
  using Wide = decltype(In{} + 0.0F);
  Wide centre[Slab::features];
  for (size_t j = 0; j < size; ++j) centre[j] = static_cast<Wide>(background[j]);
  for (size_t row = 0; row < count; ++row) {
    float* values = slab.values[row];
    const auto subtract = [&](size_t end) __attribute__((always_inline)) {
      for (size_t j = 0; j < end; ++j)
        values[j] = static_cast<float>(rows[row * depth + j] - centre[j]);
      for (size_t j = end; j < Slab::features; ++j) values[j] = 0;
    };
    size == Slab::features ? subtract(Slab::features) : subtract(size);
    uint64_t nonzero = 0;
#pragma GCC unroll 16
    for (size_t j = 0; j < Slab::features; j += lanes<float>) {
      nonzero |= uint64_t{at_most(load<Vector<float>>(values + j) != 0, splat<Vector<int32_t>>(-1))}
                 << j;
    }
    slab.nonzero[row] = nonzero;
  }
}

template <size_t Vectors>
[[gnu::noinline]] void add_slab_terms(const Slab& slab, size_t count, const float* terms,
                                      size_t width, float* sums, const char* ahead) {
  using Floats = Vector<float>;
  for (size_t row = 0; row < count; ++row, sums += width) {
#pragma GCC unroll 4
    for (size_t line = 0; line < 4; ++line, ahead += 64) __builtin_prefetch(ahead, 0, 2);
    if (slab.nonzero[row] == 0) continue;
    Tile<FloatDot<float>, 1, Vectors> tile;
    tile.each([&](Floats& sum, size_t, size_t v) { sum = load<Floats>(sums + v * lanes<float>); });
    for (uint64_t left = slab.nonzero[row]; left != 0; left &= left - 1) {
      const auto feature = static_cast<size_t>(__builtin_ctzll(left));
      const auto x = splat<Floats>(slab.values[row][feature]);
      const float* squares = terms + 2 * feature * width;
      const float* slopes = squares + width;
      tile.each([&](Floats& sum, size_t, size_t v) __attribute__((always_inline)) {
        const size_t at = v * lanes<float>;
        sum = multiply_add(multiply_add(load<Floats>(squares + at), x, load<Floats>(slopes + at)),
                           x, sum);
      });
    }
    tile.each([&](const Floats& sum, size_t, size_t v) { store(sums + v * lanes<float>, sum); });
  }
}

template <class In>
void sparse_screen(const In* rows, size_t count, const SparseTerms& terms, float* scratch,
                   float* out) {
  constexpr size_t most = 8;
  const size_t width = terms.width;
  for (size_t row = 0; row < group_rows; ++row) {
    __builtin_memcpy(scratch + row * width, terms.constants, width * sizeof(float));
  }
  Slab slab;
  for (size_t first = 0; first < terms.depth; first += Slab::features) {
    fill_slab(rows + first, count, terms.depth, terms.background + first,
              lesser(Slab::features, terms.depth - first), slab);
    const auto* ahead = reinterpret_cast<const char*>(rows + group_rows * (terms.depth + first));
    for (size_t column = 0; column < width; column += most * lanes<float>) {
      with_count<most>((width - column) / lanes<float>, [&](auto vectors) {
        add_slab_terms<decltype(vectors)::value>(slab, count,
                                                 terms.factors + 2 * first * width + column, width,
                                                 scratch + column, ahead);
      });
    }
  }
  transpose([&](size_t row) { return scratch + row * width; }, group_rows, width, out);
}

}  // namespace
}  // namespace fastdigits
