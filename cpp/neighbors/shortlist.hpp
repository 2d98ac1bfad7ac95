// One query's candidates, known at first only by bounds on their distances.
//
// Measuring waits as long as it can, because most early candidates are later pushed out by bounds
// alone.
#pragma once

#include "neighbors/distance.hpp"
#include "neighbors/grid.hpp"
#include "neighbors/top_k.hpp"

namespace fastdigits {

class Shortlist {
 public:
  Shortlist(size_t query, size_t k, Space space, double steps_per_unit, ExactDistances& exact)
      : query_(query),
        capacity_(2 * k + 64),
        space_(space),
        steps_per_unit_(steps_per_unit),
        exact_(exact),
        measured_(k),
        upper_bounds_(k) {}

  // In grid steps: at least k rows are strictly nearer than any row that is beyond it.
  double reach() const { return reach_; }

  void add_measured(Neighbor neighbor) {
    measured_.offer(neighbor);
    if (measured_.full()) tighten(space_.length_of(measured_.worst().distance) * steps_per_unit_);
  }

  void add_bounded(uint32_t row, double lower, double upper) {
    if (lower > reach_) return;
    upper_bounds_.offer(upper);
    if (upper_bounds_.full()) tighten(upper_bounds_.worst());
    if (pending_.empty()) pending_.reserve(capacity_);
    pending_.push_back({lower, row});
    if (pending_.size() < capacity_) return;
    drop_beyond_reach();
    if (pending_.size() > capacity_ * 3 / 4) measure_pending();
  }

  NeighborList finish() {
    drop_beyond_reach();
    measure_pending();
    return measured_.take_sorted();
  }

 private:
  void tighten(double length) { reach_ = std::min(reach_, length * relative_slack); }

  void drop_beyond_reach() {
    std::erase_if(pending_, [&](const Neighbor& bound) { return bound.distance > reach_; });
  }

  void measure_pending() {
    if (pending_.empty()) return;
    std::vector<uint32_t> rows(pending_.size());
    std::ranges::transform(pending_, rows.begin(), &Neighbor::row);
    const std::span<const double> distances = exact_.measure(query_, rows);
    for (size_t i = 0; i < rows.size(); ++i) add_measured({distances[i], rows[i]});
    pending_.clear();
  }

  size_t query_;
  size_t capacity_;
  Space space_;
  double steps_per_unit_;
  ExactDistances& exact_;
  double reach_ = unbounded;
  TopK<Neighbor> measured_;
  TopK<double> upper_bounds_;
  NeighborList pending_;  // by lower bound
};

}  // namespace fastdigits
