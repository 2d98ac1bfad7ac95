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

// A block of images with more values than this may take too long to go without a checkpoint.
constexpr size_t large_image = 1U << 16U;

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

  // Turns a ramp in pixels from the image's centre, and restates it in boxes.
  Ramp ramp(double centre, double across, double down, double angle) const {
    const auto in_boxes = [&](double length) {
      return static_cast<float>(length / static_cast<double>(box));
    };
    const double cos = std::cos(angle);
    const double sin = std::sin(angle);
    return {in_boxes(centre + static_cast<double>(pixels) / 2) + 0.5F,
            in_boxes(across * cos + down * sin), in_boxes(down * cos - across * sin)};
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
      draw(options_.angles[row % options_.angles.size()], &canvases_[lane]);
      if (lane + 1 == lanes || i + 1 == block.count) {
        kernels_.gradients.describe(canvases_.data(), &features_[i - lane], block_images);
      }
      if (shape_.values() > large_image) checkpoint();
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
  void draw(double angle, float* canvas) {
    const auto [pose, step_x, step_y] =
        options_.align ? aligned_frame(ink_.pose()) : whole_frame(shape_);
    const Axis x(shape_.width, step_x);
    const Axis y(shape_.height, step_y);
    sum_boxes(x, y);
    kernels_.gradients.resample(boxes_.data(), static_cast<int>(y.size), static_cast<int>(x.size),
                                x.ramp(pose.x, step_x, pose.slant * step_y, angle),
                                y.ramp(pose.y, 0, step_y, angle), canvas);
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
