#pragma once

#include <algorithm>
#include <vector>

#include "neighbors/top_k.hpp"

namespace fastdigits {

// An upper bound on the k-th smallest value offered so far. A heap would do, but its branches
// cannot be predicted, and they would cost more than the rest of a small search.
class KthSmallest {
 public:
  explicit KthSmallest(size_t k) : k_(k), values_(k <= most_sorted ? k : 0, unbounded) {}

  double bound() const { return bound_; }

  void offer(double value) {
    if (k_ <= most_sorted) return insert_in_order(value);
    if (value >= bound_) return;
    values_.push_back(value);
    if (values_.size() < k_ + k_ / 4) return;
    std::ranges::nth_element(values_, values_.begin() + static_cast<std::ptrdiff_t>(k_ - 1));
    values_.resize(k_);
    bound_ = values_.back();
  }

 private:
  static constexpr size_t most_sorted = 64;

  // Largest first: each place takes its successor, the new value, or stays.
  void insert_in_order(double value) {
    double* sorted = values_.data();
    for (size_t i = 0; i + 1 < k_; ++i) {
      const double incoming = sorted[i + 1] > value ? sorted[i + 1] : value;
      sorted[i] = sorted[i] < incoming ? sorted[i] : incoming;
    }
    sorted[k_ - 1] = std::min(sorted[k_ - 1], value);
    bound_ = sorted[0];
  }

  size_t k_;
  std::vector<double> values_;
  double bound_ = unbounded;
};

}  // namespace fastdigits
