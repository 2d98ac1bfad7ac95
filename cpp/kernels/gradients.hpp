// Kernels that describe an image by the directions of its edges.
#pragma once

#include <cstddef>

namespace fastdigits {

// Every image is resampled onto a square canvas, which is cut into square cells.
inline constexpr std::size_t cell_side = 4;
inline constexpr std::size_t cells_per_side = 7;
inline constexpr std::size_t canvas_side = cell_side * cells_per_side;
inline constexpr std::size_t canvas_pixels = canvas_side * canvas_side;
inline constexpr std::size_t direction_count = 12;
inline constexpr std::size_t gradient_feature_count =
    cells_per_side * cells_per_side * direction_count;

// The point (u, v) lies at column x + u * x_per_u + v * x_per_v, and row y + v * y_per_v.
struct Placement {
  float x;
  float y;
  float x_per_u;
  float x_per_v;
  float y_per_v;
};

struct GradientKernels {
  std::size_t lanes;

  // Interpolates `source` at canvas_pixels points, given as every u and then every v, and writes
  // one lane of `canvases`. Points outside are moved to the edge. The source is followed by one
  // more row and one more value, all finite. Its sides are below 2^24, and its size is below 2^31.
  void (*resample)(const float* source, int height, int width, Placement placement,
                   const float* points, float* canvases);

  // Describes `lanes` interleaved canvases at once. Features are `stride` apart, and are ordered
  // by row of cells, column of cells and direction.
  void (*describe)(const float* canvases, float* features, std::size_t stride);
};

}  // namespace fastdigits
