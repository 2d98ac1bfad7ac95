// Rough distances from a group of rows to each component, as products of 16-bit whole numbers.
// An instruction set that is no quicker at those holds the same numbers as float32.
#pragma once

#include <type_traits>

#include "kernels/loops/centres.hpp"

namespace fastdigits {
namespace {

using Floats = Vector<float>;
using TermDot = std::conditional_t<ShortDot::exists, ShortDot, FloatDot<float>>;
using Term = std::conditional_t<ShortDot::exists, int16_t, float>;
using TermWord = TermDot::Word;
constexpr size_t words_per_feature = 2 * sizeof(Term) / sizeof(TermWord);
constexpr size_t screen_panel_rows = group_panel_rows<float>;

void pack_terms(const int16_t* terms, size_t count, float* packed) {
  for (size_t i = 0; i < count; ++i) {
    store(reinterpret_cast<char*>(packed) + i * sizeof(Term), static_cast<Term>(terms[i]));
  }
}

// Standardises a panel, and rounds each row's z and z^2 at the scale that gives them the norm
// `term_norm`. Writes the inverse of that scale to `sizes`.
void round_panel(const float* __restrict panel, const DenseTerms& terms, float* __restrict rounded,
                 float* __restrict sizes) {
  constexpr float rounder = 0x1.8p23F;  // adding it leaves a whole number in the lowest bits
  const auto standardised = [&](size_t feature, size_t v) {
    return load<Floats>(panel + feature * screen_panel_rows + v * lanes<float>) *
           terms.units[feature];
  };
  constexpr size_t chains = 3;  // so that no addition waits for the last
  Tile<FloatDot<float>, chains, tile_vectors> norms;
  norms.each([](Floats& sum, size_t, size_t) { sum = Floats{}; });
  for (size_t feature = 0; feature < terms.depth; feature += chains) {
    norms.each([&](Floats& sum, size_t chain, size_t v) {
      if (feature + chain >= terms.depth) return;
      const Floats z = standardised(feature + chain, v);
      sum = multiply_add(z * z, z * z + 1, sum);
    });
  }
  Floats scales[tile_vectors];
  for (size_t v = 0; v < tile_vectors; ++v) {
    store(sizes + v * lanes<float>, norms.sums[0][v] + norms.sums[1][v] + norms.sums[2][v] + 1);
  }
  for (size_t row = 0; row < screen_panel_rows; ++row)
    sizes[row] = __builtin_sqrtf(sizes[row]) / term_norm;
  for (size_t v = 0; v < tile_vectors; ++v) scales[v] = 1 / load<Floats>(sizes + v * lanes<float>);

  for (size_t feature = 0; feature < terms.depth; ++feature) {
#pragma GCC unroll 4
    for (size_t v = 0; v < tile_vectors; ++v) {
      const Floats z = standardised(feature, v);
      const Floats first = multiply_add(z, scales[v], splat<Floats>(rounder));
      const Floats second = multiply_add(z * scales[v], z, splat<Floats>(rounder));
      float* out = rounded + feature * words_per_feature * screen_panel_rows + v * lanes<float>;
      if constexpr (ShortDot::exists) {
        store(out, (Words(first) & 0xffff) | Words(second) << 16);
      } else {
        store(out, first - rounder);
        store(out + screen_panel_rows, second - rounder);
      }
    }
  }
}

template <size_t Components>
[[gnu::noinline]] void screen_tile(const float* rounded, const float* sizes,
                                   const DenseTerms& terms, size_t first, float* out) {
  using Sum = Vector<TermWord>;
  using Signed = Vector<std::conditional_t<ShortDot::exists, int32_t, float>>;
  const size_t words = terms.depth * words_per_feature;
  const float* factors = terms.factors + first * words;
  Tile<TermDot, Components, tile_vectors> tile;
  tile.each([](Sum& sum, size_t, size_t) { sum = Sum{}; });
  tile.accumulate([&](size_t component, size_t word) { return factors + component * words + word; },
                  reinterpret_cast<const TermWord*>(rounded), screen_panel_rows, 0, words);
  tile.each([&](const Sum& sum, size_t component, size_t v) {
    const Floats product =
        __builtin_convertvector(Signed(sum), Floats) * load<Floats>(sizes + v * lanes<float>);
    store(out + (first + component) * group_rows + v * lanes<float>,
          product * terms.sizes[first + component] + terms.constants[first + component]);
  });
}

void dense_screen(const float* group, const DenseTerms& terms, Upcoming next, float* scratch,
                  float* sizes, float* out) {
  const size_t tiles =
      group_rows / screen_panel_rows * ((terms.components + tile_rows - 1) / tile_rows);
  const size_t lines_per_tile = next.bytes / 64 / tiles + 1;
  const auto* ahead = static_cast<const char*>(next.start);
  for (size_t row = 0; row < group_rows; row += screen_panel_rows) {
    round_panel(group + row * terms.depth, terms, scratch, sizes + row);
    for (size_t first = 0; first < terms.components; first += tile_rows) {
      for (size_t line = 0; line < lines_per_tile; ++line, ahead += 64)
        __builtin_prefetch(ahead, 0, 2);
      with_count<tile_rows>(terms.components - first, [&](auto count) {
        screen_tile<decltype(count)::value>(scratch, sizes + row, terms, first, out + row);
      });
    }
  }
}

}  // namespace
}  // namespace fastdigits
