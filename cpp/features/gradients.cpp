#include "features/gradients.hpp"

#include <cmath>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "kernels/kernels.hpp"

namespace fastdigits {
namespace {

// Whole vectors on every instruction set, and an odd number of cache lines, which spreads the
// features over the cache's sets.
constexpr size_t block_images = 48;

// An aligned canvas is this many standard deviations of the ink across.
constexpr double deviations_per_canvas = 4.4;

// The part of an image that the canvas covers. Steps are in image pixels for each canvas pixel.
struct Frame {
  Pose pose;
  double step_x;
  double step_y;
};

Frame whole_frame(ImageShape shape) {
  return {{},
          static_cast<double>(shape.width) / canvas_side,
          static_cast<double>(shape.height) / canvas_side};
}

// The shorter side is stretched only part of the way, so that a 1 stays narrower than a 0.
Frame aligned_frame(const Pose& pose) {
  const double longer = std::max(pose.deviation_x, pose.deviation_y);
  const auto step = [&](double deviation) {
    return std::sqrt(longer * deviation) * deviations_per_canvas / canvas_side;
  };
  return {pose, step(pose.deviation_x), step(pose.deviation_y)};
}

// Interpolation alone would miss thin strokes in a large image, so boxes of pixels are summed
// first, until a canvas pixel spans fewer than two. The sums get a margin of paper.
struct Axis {
  Axis(size_t pixels, double step)
      : pixels(pixels),
        box(static_cast<size_t>(std::max(1.0, step))),
        size(divide_up(pixels, box) + 2) {}

  // From pixels, counted from the image's centre, to boxes.
  float position(double offset) const {
    return length(offset + static_cast<double>(pixels) / 2) + 0.5F;
  }
  float length(double distance) const {
    return static_cast<float>(distance / static_cast<double>(box));
  }

  size_t pixels;
  size_t box;
  size_t size;
};

class Describer {
 public:
  Describer(const Kernels& kernels, ImageShape shape, const GradientOptions& options)
      : kernels_(kernels),
        shape_(shape),
        options_(options),
        ink_(shape),
        canvases_(canvas_pixels * kernels.gradients.lanes, 0),
        features_((gradient_feature_count + 1) * block_images, 1),
        projected_(options.projection.rows * block_images) {}

  void run(const Samples& images, Block block, MatrixView<float> out) {
    const size_t lanes = kernels_.gradients.lanes;
    for (size_t i = 0; i < block.count; ++i) {
      const size_t row = block.first + i;
      const size_t lane = i % lanes;
      std::visit([&](const auto& view) { ink_.read(view.row(row)); }, images);
      draw(options_.grids.row(row % options_.grids.rows), &canvases_[lane]);
      if (lane + 1 == lanes || i + 1 == block.count) {
        kernels_.gradients.describe(canvases_.data(), &features_[i - lane], block_images);
      }
      if (shape_.values() > 1 << 16) checkpoint();
    }
    const float* results =
        options_.projection.rows > 0 ? project(round_up(block.count, lanes)) : features_.data();
    for (size_t i = 0; i < block.count; ++i) {
      float* row = out.row(block.first + i);
      for (size_t column = 0; column < out.columns; ++column)
        row[column] = results[column * block_images + i];
    }
  }

 private:
  void draw(const float* grid, float* canvas) {
    const auto [pose, step_x, step_y] =
        options_.align ? aligned_frame(ink_.pose()) : whole_frame(shape_);
    const Axis x(shape_.width, step_x);
    const Axis y(shape_.height, step_y);
    sum_boxes(x, y);
    const Placement placement{x.position(pose.x), y.position(pose.y), x.length(step_x),
                              x.length(pose.slant * step_y), y.length(step_y)};
    kernels_.gradients.resample(boxes_.data(), static_cast<int>(y.size), static_cast<int>(x.size),
                                placement, grid, canvas);
  }

  void sum_boxes(const Axis& x, const Axis& y) {
    boxes_.assign((y.size + 1) * x.size + 1, 0);
    for (size_t channel = 0; channel < shape_.channels; ++channel) {
      for (size_t row = 0; row < shape_.height; ++row) {
        const float* ink = ink_.plane(channel).row(row);
        float* sums = &boxes_[(row / y.box + 1) * x.size + 1];
        if (x.box == 1) {
          for (size_t column = 0; column < shape_.width; ++column) sums[column] += ink[column];
        } else {
          for (size_t column = 0; column < shape_.width; ++column)
            sums[column / x.box] += ink[column];
        }
      }
    }
  }

  const float* project(size_t columns) {
    const MatrixView<const float> projection = options_.projection;
    kernels_.dense<float>().multiply({.rows = projection.rows,
                                      .columns = columns,
                                      .depth = projection.columns,
                                      .left = projection.data,
                                      .left_stride = projection.columns,
                                      .right = features_.data(),
                                      .right_stride = block_images,
                                      .out = projected_.data(),
                                      .out_stride = block_images});
    return projected_.data();
  }

  const Kernels& kernels_;
  ImageShape shape_;
  const GradientOptions& options_;
  Ink ink_;
  std::vector<float> boxes_;
  Buffer<float> canvases_;
  Buffer<float> features_;  // one column for each image, and a last row of ones
  Buffer<float> projected_;
};

}  // namespace

void gradient_features(const Samples& images, ImageShape shape, const GradientOptions& options,
                       MatrixView<float> out) {
  const Kernels& kernels = active_kernels();
  PerWorker<Describer> describers([&] { return Describer(kernels, shape, options); });
  parallel_for(out.rows, block_images,
               [&](Block block) { describers[block].run(images, block, out); });
}

}  // namespace fastdigits
