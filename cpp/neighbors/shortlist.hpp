// One query's candidates, known at first only by bounds on their distances.
//
// Measuring waits as long as it can, because most early candidates are later pushed out by bounds
// alone.
#pragma once

#include "neighbors/distance.hpp"
#include "neighbors/grid.hpp"
#include "neighbors/kth_smallest.hpp"

namespace fastdigits {

// What the shortlists of one batch share.
struct Measuring {
  ExactDistances exact;
  Space space;
  double steps_per_unit;
  bool bounds_are_exact;       // as they are for bytes
  std::vector<uint32_t> rows;  // scratch
};

class Shortlist {
 public:
  Shortlist(size_t query, size_t k, Measuring& measuring)
      : query_(query), k_(k), measuring_(measuring), measured_(k), upper_bounds_(k) {
    pending_.reserve(capacity());
  }

  // In grid steps: at least k rows are strictly nearer than any row that is beyond it.
  double reach() const { return reach_; }

  size_t candidates() const { return candidates_; }
  size_t measured() const { return measured_count_; }

  void add(uint32_t row, double lower, double upper) {
    ++candidates_;
    upper_bounds_.offer(upper);
    tighten(upper_bounds_.bound());
    pending_.push_back({lower, row});
    if (pending_.size() == capacity()) make_room();
  }

  NeighborList finish();

 private:
  size_t capacity() const { return 2 * k_ + 32; }
  void tighten(double length) { reach_ = std::min(reach_, length * relative_slack); }
  void make_room();
  void measure_likeliest();
  void drop_beyond_reach();
  void measure_last(size_t count);

  size_t query_;
  size_t k_;
  Measuring& measuring_;
  size_t candidates_ = 0;
  size_t measured_count_ = 0;
  double reach_ = unbounded;
  TopK measured_;
  KthSmallest upper_bounds_;
  NeighborList pending_;  // by lower bound
};

}  // namespace fastdigits
