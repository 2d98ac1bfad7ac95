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
  double slant = 0;        // columns to the right for each row down
  double deviation_x = 0;  // once the slant is taken out
  double deviation_y = 0;
};

// Scratch space for one image at a time.
class Ink {
 public:
  explicit Ink(ImageShape shape);

  // In each channel, the paper is the median of the border, and the ink lies towards whichever
  // extreme is farther from that.
  template <class T>
  void read(const T* image);

  // The inverse of `read`. Bytes are rounded.
  template <class T>
  void write(T* image) const;

  Pose pose();

  // Centres the ink by mass, and shears its rows so that it stands upright.
  void deskew();

  // 0 is paper, and 1 is the strongest ink in any channel. Paper that varies goes below 0.
  MatrixView<const float> plane(size_t channel) const {
    return {planes_.data() + channel * shape_.pixels(), shape_.height, shape_.width};
  }

 private:
  // pixel / 2 = paper + ink * contrast. Halves keep the range of any finite values finite.
  struct Levels {
    double paper;
    double contrast;
    double low;
    double high;
  };

  ImageShape shape_;
  std::vector<Levels> levels_;
  std::vector<double> border_;
  std::vector<float> planes_;
  std::vector<float> moved_;
  std::vector<float> column_sums_;
};

}  // namespace fastdigits
