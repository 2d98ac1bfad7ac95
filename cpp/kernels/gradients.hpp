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

// Where one coordinate of the source lies at the canvas's centre, and how it changes for each
// pixel across and down the canvas.
struct Ramp {
  float centre;
  float across;
  float down;
};

struct GradientKernels {
  std::size_t lanes;

  // Interpolates `source` into one lane of `canvases`. Points outside are moved to the edge. The
  // source is followed by one more row and one more value, all finite, and has under 2^31 values.
  void (*resample)(const float* source, int height, int width, Ramp x, Ramp y, float* canvases);

  // Describes `lanes` interleaved canvases at once. Features are `stride` apart, and are ordered
  // by row of cells, column of cells and direction.
  void (*describe)(const float* canvases, float* features, std::size_t stride);
};

}  // namespace fastdigits
