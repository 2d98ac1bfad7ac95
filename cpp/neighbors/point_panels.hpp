// Consecutive points, packed as kernels/panel_distances.hpp describes.
#pragma once

#include "base/buffer.hpp"
#include "neighbors/points.hpp"

namespace fastdigits {

class PointPanels {
 public:
  PointPanels(const Points& points, size_t capacity);

  // The last panel is filled up with the last point.
  void pack(size_t first, size_t count);

  // The panel that starts at this one of the packed points.
  Panel at(size_t index) const {
    return {&values_[index * points_.features()], &nonzero_[index / rows_ * words_]};
  }

 private:
  const Points& points_;
  size_t rows_;   // of a panel
  size_t words_;  // of a panel's bits
  Buffer<double> values_;
  Buffer<uint64_t> nonzero_;
  Buffer<double> unpacked_;
};

}  // namespace fastdigits
