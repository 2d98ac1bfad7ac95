// An image as an amount of ink, whatever its type, scale and polarity.
#pragma once

#include <vector>

#include "base/matrix.hpp"

namespace fastdigits {

struct ImageShape {
  size_t height;
  size_t width;
  size_t channels;

  size_t pixels() const { return height * width; }
  size_t values() const { return pixels() * channels; }
};

// Where the ink lies, in pixels from the centre of the image.
struct Pose {
  double x = 0;
  double y = 0;
  double slant = 0;  // columns to the right for each row down
};

// Scratch space for one image at a time.
class Ink {
 public:
  explicit Ink(ImageShape shape);

  // In each channel, the paper is the lowest or the highest value, whichever is nearer to the
  // mean of the border.
  template <class T>
  void read(const T* image);

  // The inverse of `read`. Bytes are rounded.
  template <class T>
  void write(T* image) const;

  // Centres the ink by mass, and shears its rows so that it stands upright.
  void deskew();

  // From 0, for paper, to 1, for the strongest ink in any channel.
  MatrixView<const float> plane(size_t channel) const {
    return {planes_.data() + channel * shape_.pixels(), shape_.height, shape_.width};
  }

 private:
  // pixel / 2 = paper + ink * contrast. Halves keep the range of any finite values finite.
  struct Levels {
    double paper;
    double contrast;
  };

  Pose pose();

  ImageShape shape_;
  std::vector<Levels> levels_;
  std::vector<float> planes_;
  std::vector<float> moved_;
  std::vector<float> rows_;
};

}  // namespace fastdigits
