// Each lane holds a different image, so no loop has a tail and no image affects another.
#pragma once

#include "kernels/gradients.hpp"
#include "kernels/loops/tile.hpp"

namespace fastdigits {
namespace {

using Floats = Vector<float>;

// Each canvas pixel's offset from the centre. One flat loop over these has no ragged row ends.
constexpr auto canvas_offsets = [] {
  struct {
    float across[canvas_pixels];
    float down[canvas_pixels];
  } offsets{};
  for (size_t row = 0; row < canvas_side; ++row) {
    for (size_t column = 0; column < canvas_side; ++column) {
      offsets.across[row * canvas_side + column] =
          static_cast<float>(column) - (canvas_side - 1) / 2.0F;
      offsets.down[row * canvas_side + column] = static_cast<float>(row) - (canvas_side - 1) / 2.0F;
    }
  }
  return offsets;
}();

[[gnu::always_inline]] inline float coordinate(Ramp ramp, size_t pixel, float last) {
  const float value = ramp.centre + ramp.across * canvas_offsets.across[pixel] +
                      ramp.down * canvas_offsets.down[pixel];
  return lesser(greater(value, 0.0F), last);  // NaN becomes 0
}

void resample_canvas(const float* source, int height, int width, Ramp x_ramp, Ramp y_ramp,
                     float* canvases) {
  const auto last_x = static_cast<float>(width - 1);
  const auto last_y = static_cast<float>(height - 1);
  int corners[canvas_pixels];
  float right_shares[canvas_pixels];
  float lower_shares[canvas_pixels];
  for (size_t i = 0; i < canvas_pixels; ++i) {
    const float x = coordinate(x_ramp, i, last_x);
    const float y = coordinate(y_ramp, i, last_y);
    const auto column = static_cast<int>(x);
    const auto row = static_cast<int>(y);
    corners[i] = row * width + column;
    right_shares[i] = x - static_cast<float>(column);
    lower_shares[i] = y - static_cast<float>(row);
  }
  // Neighbours in a row are fetched and blended as a pair, which halves the scattered loads.
  using Pair = VectorOf<float, 2 * sizeof(float)>::Type;
  float pairs[2 * canvas_pixels];
  for (size_t i = 0; i < canvas_pixels; ++i) {
    const auto upper = load<Pair>(source + corners[i]);
    const auto lower = load<Pair>(source + corners[i] + width);
    store(pairs + 2 * i, upper + (lower - upper) * lower_shares[i]);
  }
  for (size_t i = 0; i < canvas_pixels; ++i) {
    canvases[i * lanes<float>] = pairs[2 * i] + (pairs[2 * i + 1] - pairs[2 * i]) * right_shares[i];
  }
}

// A cell pools itself and its two neighbours through a quadratic B-spline, which is close to a
// Gaussian whose deviation is half a cell.
constexpr float pooling_window[3 * cell_side] = {1, 9, 25, 49, 78, 94, 94, 78, 49, 25, 9, 1};

using Directions = Floats[direction_count];

// Splits a gradient between the two directions on either side of it, by the parallelogram rule.
// A direction's share is the lesser of the gradient's distances from its two neighbours' lines.
[[gnu::always_inline]] inline void split_gradient(Floats dx, Floats dy, Directions& shares) {
  constexpr size_t half = direction_count / 2;
  constexpr float cos30 = 0.8660254F;
  // The cross product of the gradient with each direction from -30 to 180 degrees.
  const Floats at30 = cos30 * dy - 0.5F * dx;
  const Floats at60 = 0.5F * dy - cos30 * dx;
  const Floats at120 = -0.5F * dy - cos30 * dx;
  const Floats at150 = -cos30 * dy - 0.5F * dx;
  const Floats cross[half + 2] = {-at150, dy, at30, at60, -dx, at120, at150, -dy};
#pragma GCC unroll 6
  for (size_t k = 0; k < half; ++k) {
    shares[k] = greater(lesser(cross[k], -cross[k + 2]), Floats{});
    shares[k + half] = greater(lesser(-cross[k], cross[k + 2]), Floats{});
  }
}

// Sobel gradients along one row. Beyond the canvas there is no ink.
void split_row(const float* canvases, size_t y, Directions* shares) {
  Floats smoothed[canvas_side + 2];
  Floats change[canvas_side + 2];
  smoothed[0] = change[0] = smoothed[canvas_side + 1] = change[canvas_side + 1] = Floats{};
  for (size_t x = 0; x < canvas_side; ++x) {
    const auto in_row = [&](size_t row) {
      return row < canvas_side ? load<Floats>(canvases + (row * canvas_side + x) * lanes<float>)
                               : Floats{};
    };
    smoothed[x + 1] = in_row(y - 1) + in_row(y + 1) + 2 * in_row(y);
    change[x + 1] = in_row(y + 1) - in_row(y - 1);
  }
  for (size_t x = 0; x < canvas_side; ++x) {
    split_gradient(smoothed[x + 2] - smoothed[x], change[x] + change[x + 2] + 2 * change[x + 1],
                   shares[x]);
  }
}

// sums += weight * terms
[[gnu::always_inline]] inline void add_weighted(Directions& sums, float weight,
                                                const Directions& terms) {
#pragma GCC unroll 12
  for (size_t k = 0; k < direction_count; ++k)
    sums[k] = multiply_add(splat<Floats>(weight), terms[k], sums[k]);
}

Floats square_roots(Floats values) {
  float each[lanes<float>];
  store(each, values);
#pragma omp simd
  for (size_t lane = 0; lane < lanes<float>; ++lane) each[lane] = __builtin_sqrtf(each[lane]);
  return load<Floats>(each);
}

// Evens out faint and strong cells, then takes square roots, scaled to a vector of length one.
void normalise_cells(const Directions* cells, float* features, size_t stride) {
  constexpr size_t count = cells_per_side * cells_per_side;
  constexpr float tiny = 1e-20F;  // keeps a blank image at zero
  Floats strengths[count] = {};
  Floats total{};
  for (size_t cell = 0; cell < count; ++cell) {
    for (const Floats& share : cells[cell]) strengths[cell] += share;
    total += strengths[cell];
  }
  Floats gains[count];
  Floats squared_length{};
  for (size_t cell = 0; cell < count; ++cell) {
    gains[cell] = 1 / square_roots(strengths[cell] + total * (0.3F / count) + tiny);
    squared_length += strengths[cell] * gains[cell];
  }
  for (size_t cell = 0; cell < count; ++cell) {
    const Floats gain = gains[cell] / (squared_length + tiny);
    for (size_t k = 0; k < direction_count; ++k) {
      store(features + (cell * direction_count + k) * stride, square_roots(cells[cell][k] * gain));
    }
  }
}

void describe_canvases(const float* canvases, float* features, size_t stride) {
  // Both have a margin of one cell at each end, so that every window is whole.
  Directions shares[canvas_side + 2 * cell_side] = {};
  Directions cells[(cells_per_side + 2) * cells_per_side] = {};
  for (size_t y = 0; y < canvas_side; ++y) {
    split_row(canvases, y, shares + cell_side);
    for (size_t column = 0; column < cells_per_side; ++column) {
      Directions pooled = {};
#pragma GCC unroll 1
      for (size_t i = 0; i < 3 * cell_side; ++i)
        add_weighted(pooled, pooling_window[i], shares[column * cell_side + i]);
      for (size_t i = 0; i < 3; ++i) {
        add_weighted(cells[(y / cell_side + i) * cells_per_side + column],
                     pooling_window[(2 - i) * cell_side + y % cell_side], pooled);
      }
    }
  }
  normalise_cells(cells + cells_per_side, features, stride);
}

constexpr GradientKernels gradient_kernels{
    .lanes = lanes<float>, .resample = resample_canvas, .describe = describe_canvases};

}  // namespace
}  // namespace fastdigits
