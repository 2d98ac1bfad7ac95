// Sorts rows into compact groups, by halving them along one guide coordinate after another.
//
// Near groups are scanned first, so that the k-th distance shrinks early; far groups are skipped;
// and the queries of a group check the same references while those are in cache.
#pragma once

#include <array>

#include "base/buffer.hpp"
#include "neighbors/sketch.hpp"

namespace fastdigits {

using GuidePoint = std::array<float, guide_width>;

struct Box {
  GuidePoint low;
  GuidePoint high;
  GuidePoint mean;
};

class Groups {
 public:
  Groups(ByteMatrix bytes, const Sketch& guide, size_t group_size);

  size_t count() const { return divide_up(order_.size(), group_size_); }
  RowList rows(size_t group) const;
  const GuidePoint& point(size_t row) const { return points_[row]; }
  Box box(size_t group) const;

 private:
  size_t widest_axis(std::span<const uint32_t> rows) const;
  void split(std::span<uint32_t> rows, size_t middle) const;

  size_t group_size_;
  Buffer<GuidePoint> points_;
  std::vector<uint32_t> order_;
};

// Guide points stored axis by axis, as the kernels read them.
class PointColumns {
 public:
  explicit PointColumns(size_t count) : count_(count), values_(count * guide_width) {}

  const float* data() const { return values_.data(); }
  BoxList boxes() const { return {data(), data(), count_, guide_width}; }

  void set(size_t index, const GuidePoint& point) {
    for (size_t axis = 0; axis < guide_width; ++axis) values_[axis * count_ + index] = point[axis];
  }

 private:
  size_t count_;
  std::vector<float> values_;
};

}  // namespace fastdigits
