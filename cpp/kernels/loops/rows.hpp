#pragma once

#include "kernels/loops/power.hpp"
#include "kernels/rows.hpp"

namespace fastdigits {
namespace {

// Element i of a row is added to running sum i % 16, whatever the width of a vector.
constexpr size_t sum_lanes = 16;

struct FixedOrderSum {
  double lane[sum_lanes] = {};

  double total() {
#pragma GCC unroll 4
    for (size_t half = sum_lanes / 2; half > 0; half /= 2) {
      for (size_t i = 0; i < half; ++i) lane[i] += lane[i + half];
    }
    return lane[0];
  }
};

// Calls body(index, lane) for each index, in a shape that compilers vectorise.
template <class Body>
[[gnu::always_inline]] inline void for_each_in_lanes(size_t size, const Body& body) {
  size_t first = 0;
  for (; first + sum_lanes <= size; first += sum_lanes) {
#pragma omp simd
    for (size_t lane = 0; lane < sum_lanes; ++lane) body(first + lane, lane);
  }
  for (size_t lane = 0; first + lane < size; ++lane) body(first + lane, lane);
}

template <class Norm, class T>
double sum_differences(const double* point, const T* row, double scale, size_t size) {
  FixedOrderSum sum;
  for_each_in_lanes(size, [&](size_t i, size_t lane) {
    sum.lane[lane] += Norm::power(point[i] - static_cast<double>(row[i]) * scale);
  });
  return sum.total();
}

template <class Norm, class T>
QuantisingError quantise_row(const T* row, double scale, const double* origin,
                             double steps_per_unit, size_t size, uint8_t* codes) {
  FixedOrderSum rounding;
  FixedOrderSum clipping;
  for_each_in_lanes(size, [&](size_t i, size_t lane) {
    const double position = (static_cast<double>(row[i]) * scale - origin[i]) * steps_per_unit;
    const double clipped = lesser(greater(position, 0.0), 255.0);  // NaN becomes 0
    const auto code = static_cast<int32_t>(clipped + 0.5);  // NOLINT(bugprone-incorrect-roundings)
    codes[i] = static_cast<uint8_t>(code);
    rounding.lane[lane] += Norm::power(clipped - code);
    clipping.lane[lane] += Norm::power(position - clipped);
  });
  return {rounding.total(), clipping.total()};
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
    .l2 = {sum_differences<Squared, T>, quantise_row<Squared, T>},
    .l1 = {sum_differences<Absolute, T>, quantise_row<Absolute, T>},
    .all_finite = all_finite<T>,
    .narrow = narrow_row<T>,
};

}  // namespace
}  // namespace fastdigits
