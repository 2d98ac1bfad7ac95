#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "base/matrix.hpp"

namespace fastdigits {

constexpr double unbounded = std::numeric_limits<double>::infinity();

struct Neighbor {
  double distance;
  uint32_t row;

  // No branches: in a heap their outcome is a coin toss.
  bool operator<(const Neighbor& other) const {
    return static_cast<bool>(
        static_cast<int>(distance < other.distance) |
        (static_cast<int>(distance == other.distance) & static_cast<int>(row < other.row)));
  }
};

// The k smallest items offered so far, as a heap with the largest on top.
template <class T>
class TopK {
 public:
  explicit TopK(size_t k) : k_(k) {}

  bool full() const { return items_.size() == k_; }
  size_t vacancies() const { return k_ - items_.size(); }
  const T& worst() const { return items_.front(); }  // once full

  void offer(const T& item) {
    if (!full()) {
      if (items_.empty()) items_.reserve(k_);
      items_.push_back(item);
      if (full()) std::make_heap(items_.begin(), items_.end());
    } else if (item < worst()) {
      replace_worst(item);
    }
  }

  std::vector<T> take_sorted() {
    std::sort(items_.begin(), items_.end());
    return std::move(items_);
  }

 private:
  void replace_worst(const T& item) {
    size_t hole = 0;
    for (size_t child = 1; child < k_; child = 2 * hole + 1) {
      child += static_cast<size_t>(child + 1 < k_ && items_[child] < items_[child + 1]);
      if (!(item < items_[child])) break;
      items_[hole] = items_[child];
      hole = child;
    }
    items_[hole] = item;
  }

  size_t k_;
  std::vector<T> items_;
};

using NeighborList = std::vector<Neighbor>;

}  // namespace fastdigits
