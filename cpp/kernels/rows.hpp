// Kernels that read one row of samples at a time. Every sum runs in one fixed order, so results
// are the same, bit for bit, on every instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fastdigits {

// Element i goes to running sum i % 16, whatever the width of a vector. Those sums are added by
// halves, and then the elements left over, in order.
constexpr std::size_t running_sums = 16;

constexpr std::size_t points_per_tile = 3;

// Summed differences, in the metric's own power: squares for L2, absolute values for L1.
struct QuantisingError {
  double rounding;
  double clipping;
};

template <class T>
struct RowKernels {
  struct InMetric {
    // Sums over point - row * scale.
    double (*difference)(const double* point, const T* row, double scale, std::size_t size);

    // The same sums for up to points_per_tile consecutive points, which share the reading of the
    // row. Meanwhile the row at `upcoming` is fetched into cache.
    void (*differences)(const double* points, std::size_t count, const T* row, double scale,
                        std::size_t size, const T* upcoming, double* sums);

    // codes = (row * scale - origin) * steps_per_unit, clipped to 0..255 and rounded.
    QuantisingError (*quantise)(const T* row, double scale, const double* origin,
                                double steps_per_unit, std::size_t size, uint8_t* codes);
  };
  InMetric l2;
  InMetric l1;

  // out = row * scale - centre, rounded to float32 once it is taken. Returns its squared norm.
  double (*centre)(const T* row, double scale, const double* centre, std::size_t size, float* out);

  bool (*all_finite)(const T* values, std::size_t size);

  // Copies the values as bytes, and says whether that lost nothing.
  bool (*narrow)(const T* values, std::size_t size, uint8_t* bytes);
};

}  // namespace fastdigits
