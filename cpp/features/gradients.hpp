// Describes each image by the directions of its edges, on a canvas of fixed size.
#pragma once

#include <span>

#include "features/ink.hpp"
#include "kernels/gradients.hpp"

namespace fastdigits {

struct GradientOptions {
  // Whether the canvas follows the ink's position, slant and size, or covers the whole image.
  bool align;

  // Images take these angles in turn, and are described as if rotated by that many radians.
  std::span<const double> angles;

  // If it has rows, the result is projection * (features, 1), made while those are in cache.
  MatrixView<const float> projection;
};

void gradient_features(const Samples& images, ImageShape shape, const GradientOptions& options,
                       MatrixView<float> out);

}  // namespace fastdigits
