#pragma once

#include <limits>
#include <span>
#include <vector>

#include "base/matrix.hpp"

namespace fastdigits {

constexpr double unbounded = std::numeric_limits<double>::infinity();

struct Neighbor {
  double distance;
  uint32_t row;

  bool operator<(const Neighbor& other) const {
    return distance < other.distance || (distance == other.distance && row < other.row);
  }
};

using NeighborList = std::vector<Neighbor>;

// The k nearest of the neighbours offered so far.
class TopK {
 public:
  explicit TopK(size_t k) : k_(k) {}

  // At least the k-th distance.
  double kth_distance() const { return kth_.distance; }

  void offer(std::span<const Neighbor> neighbors);
  NeighborList take_sorted();

 private:
  size_t k_;
  NeighborList kept_;
  Neighbor kth_{unbounded, UINT32_MAX};
};

}  // namespace fastdigits
