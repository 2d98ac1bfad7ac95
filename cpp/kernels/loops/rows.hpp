#pragma once

#include "kernels/loops/power.hpp"
#include "kernels/rows.hpp"

namespace fastdigits {
namespace {

using Doubles = Vector<double>;

template <class T>
[[gnu::always_inline]] inline Doubles load_doubles(const T* values) {
  if constexpr (sizeof(T) == sizeof(double)) {
    return load<Doubles>(values);
  } else {
    return to_doubles(values);
  }
}

template <class Norm, class T, size_t Points>
void sum_difference_tile(const double* points, const T* row, double scale, size_t size,
                         const T* upcoming, double* __restrict totals) {
  constexpr size_t vectors = running_sums / lanes<double>;
  const size_t grouped = size - size % running_sums;
  Tile<FloatDot<double>, vectors, Points> tile;
  tile.each([](Doubles& sum, size_t, size_t) { sum = Doubles{}; });
  __builtin_prefetch(upcoming + size - 1);
  for (size_t i = 0; i < grouped; i += running_sums) {
    for (size_t line = 0; line < running_sums; line += 64 / sizeof(T))
      __builtin_prefetch(upcoming + i + line);
    tile.each([&](Doubles& sum, size_t vector, size_t point) {
      const size_t at = i + vector * lanes<double>;
      // Multiplying by -1 is exact: this only moves the subtraction to a less busy unit.
      sum += Norm::power(multiply_add(load_doubles(row + at) * scale, splat<Doubles>(-1.0),
                                      load<Doubles>(points + point * size + at)));
    });
  }
#pragma GCC unroll 4
  for (size_t half = vectors / 2; half > 0; half /= 2) {
    tile.each([&](Doubles& sum, size_t vector, size_t point) {
      if (vector < half) sum += tile.sums[vector + half][point];
    });
  }
#pragma GCC unroll 4
  for (size_t point = 0; point < Points; ++point) {
    totals[point] = add_lanes<double>(tile.sums[0][point]);
    for (size_t i = grouped; i < size; ++i) {
      totals[point] += Norm::power(points[point * size + i] - static_cast<double>(row[i]) * scale);
    }
  }
}

template <class Norm, class T>
double sum_difference(const double* point, const T* row, double scale, size_t size) {
  double total = 0;
  sum_difference_tile<Norm, T, 1>(point, row, scale, size, row, &total);
  return total;
}

template <class Norm, class T>
void sum_differences(const double* points, size_t count, const T* row, double scale, size_t size,
                     const T* upcoming, double* totals) {
  with_count<points_per_tile>(count, [&](auto tile) {
    sum_difference_tile<Norm, T, decltype(tile)::value>(points, row, scale, size, upcoming, totals);
  });
}

template <class Norm, class T>
QuantisingError quantise_row(const T* row, double scale, const double* origin,
                             double steps_per_unit, size_t size, uint8_t* __restrict codes) {
  // Returns the position plus 2^52, which drops the fraction and leaves the code in the low byte.
  const auto quantise = [&]<class V>(V value, V zero, V& rounding, V& clipping) {
    const V position = (value * scale - zero) * steps_per_unit;
    const V clipped = lesser(greater(position, V{}), V{} + 255);  // NaN becomes 0
    const V shifted = clipped + 0x1p52;
    rounding += Norm::power(clipped - (shifted - 0x1p52));
    clipping += Norm::power(position - clipped);
    return shifted;
  };
  Doubles rounding{};
  Doubles clipping{};
  size_t i = 0;
  for (; i + lanes<double> <= size; i += lanes<double>) {
    store_low_bytes(codes + i,
                    quantise(load_doubles(row + i), load<Doubles>(origin + i), rounding, clipping));
  }
  QuantisingError error{add_lanes<double>(rounding), add_lanes<double>(clipping)};
  for (; i < size; ++i) {
    codes[i] = static_cast<uint8_t>(
        quantise(static_cast<double>(row[i]), origin[i], error.rounding, error.clipping) - 0x1p52);
  }
  return error;
}

template <class T>
double centre_row(const T* __restrict row, double scale, const double* __restrict centre,
                  size_t size, float* __restrict out) {
  using Floats = VectorOf<float, sizeof(Doubles) / 2>::Type;
  Doubles sums[4] = {};
  size_t i = 0;
  while (i + 4 * lanes<double> <= size) {
#pragma GCC unroll 4
    for (Doubles& sum : sums) {
      const Doubles values = load_doubles(row + i) * scale - load<Doubles>(centre + i);
      store(out + i, __builtin_convertvector(values, Floats));
      sum += values * values;
      i += lanes<double>;
    }
  }
  double total = add_lanes<double>((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < size; ++i) {
    const double value = row[i] * scale - centre[i];
    out[i] = static_cast<float>(value);
    total += value * value;
  }
  return total;
}

template <class T>
bool all_finite(const T* values, size_t size) {
  int bad = 0;
  for (size_t i = 0; i < size; ++i) bad |= static_cast<int>(values[i] * 0 != 0);
  return bad == 0;
}

template <class T>
bool narrow_row(const T* __restrict values, size_t size, uint8_t* __restrict bytes) {
  int changed = 0;
  for (size_t i = 0; i < size; ++i) {
    const auto whole = static_cast<int32_t>(lesser(greater(values[i], T{0}), T{255}));
    bytes[i] = static_cast<uint8_t>(whole);
    changed |= static_cast<int>(static_cast<T>(whole) != values[i]);
  }
  return changed == 0;
}

template <class T>
constexpr RowKernels<T> row_kernels{
    .l2 = {sum_difference<Squared, T>, sum_differences<Squared, T>, quantise_row<Squared, T>},
    .l1 = {sum_difference<Absolute, T>, sum_differences<Absolute, T>, quantise_row<Absolute, T>},
    .centre = centre_row<T>,
    .all_finite = all_finite<T>,
    .narrow = narrow_row<T>,
};

}  // namespace
}  // namespace fastdigits
