// Describes each image by the directions of its edges, on a canvas of fixed size.
#pragma once

#include "features/ink.hpp"
#include "kernels/gradients.hpp"

namespace fastdigits {

struct GradientOptions {
  // Whether the canvas follows the ink's position, slant and size, or covers the whole image.
  bool align;

  // Where to sample, in canvas pixels from the centre: every u, then every v. Images take these
  // rows in turn, so a bent grid gives a distorted copy.
  MatrixView<const float> grids;

  // If it has rows, the result is projection * (features, 1), made while those are in cache.
  MatrixView<const float> projection;
};

void gradient_features(const Samples& images, ImageShape shape, const GradientOptions& options,
                       MatrixView<float> out);

}  // namespace fastdigits
