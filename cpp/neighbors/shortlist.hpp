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
        k_(k),
        capacity_(2 * k + 32),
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
    if (pending_.size() > capacity_ * 3 / 4) measure_likeliest();
    if (pending_.size() > capacity_ * 3 / 4) measure_last(pending_.size());
  }

  NeighborList finish() {
    measure_likeliest();
    measure_last(pending_.size());
    return measured_.take_sorted();
  }

 private:
  void tighten(double length) { reach_ = std::min(reach_, length * relative_slack); }

  // Where bounds are loose, measuring the k best candidates shortens the reach.
  void measure_likeliest() {
    drop_beyond_reach();
    if (pending_.size() <= k_ + k_ / 2) return;
    std::ranges::nth_element(pending_, pending_.end() - static_cast<std::ptrdiff_t>(k_),
                             std::greater(), &Neighbor::distance);
    measure_last(k_);
    drop_beyond_reach();
  }

  void drop_beyond_reach() {
    size_t kept = 0;
    for (const Neighbor bound : pending_) {  // without the branch that std::erase_if would miss
      pending_[kept] = bound;
      kept += static_cast<size_t>(bound.distance <= reach_);
    }
    pending_.resize(kept);
  }

  void measure_last(size_t count) {
    if (count == 0) return;
    std::vector<uint32_t> rows(count);
    for (uint32_t& row : rows) {
      row = pending_.back().row;
      pending_.pop_back();
    }
    const std::span<const double> distances = exact_.measure(query_, rows);
    for (size_t i = 0; i < count; ++i) add_measured({distances[i], rows[i]});
  }

  size_t query_;
  size_t k_;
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
