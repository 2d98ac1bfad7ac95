#include "neighbors/shortlist.hpp"

namespace fastdigits {

NeighborList Shortlist::finish() {
  measure_likeliest();
  measure_last(pending_.size());
  return measured_.take_sorted();
}

void Shortlist::make_room() {
  const size_t crowded = capacity() * 3 / 4;
  drop_beyond_reach();
  if (pending_.size() > crowded) measure_likeliest();
  if (pending_.size() > crowded) measure_last(pending_.size());
}

// Where bounds are loose, measuring the k best candidates shortens the reach.
void Shortlist::measure_likeliest() {
  drop_beyond_reach();
  // For short rows, choosing them costs more than measuring a few dozen.
  if (pending_.size() <= k_ + k_ / 2 + 2048 / measuring_.exact.features()) return;
  std::ranges::nth_element(pending_, pending_.end() - static_cast<std::ptrdiff_t>(k_),
                           std::greater(), &Neighbor::distance);
  measure_last(k_);
  drop_beyond_reach();
}

void Shortlist::drop_beyond_reach() {
  size_t kept = 0;
  for (const Neighbor bound : pending_) {  // without the branch that std::erase_if would miss
    pending_[kept] = bound;
    kept += static_cast<size_t>(bound.distance <= reach_);
  }
  pending_.resize(kept);
}

void Shortlist::measure_last(size_t count) {
  const std::span<Neighbor> last = std::span(pending_).last(count);
  if (!measuring_.bounds_are_exact) {
    measuring_.rows.resize(count);
    std::ranges::transform(last, measuring_.rows.begin(), &Neighbor::row);
    const std::span<const double> distances = measuring_.exact.measure(query_, measuring_.rows);
    for (size_t i = 0; i < count; ++i) last[i].distance = distances[i];
  }
  measured_.offer(last);
  measured_count_ += count;
  pending_.resize(pending_.size() - count);
  tighten(measuring_.space.length_of(measured_.kth_distance()) * measuring_.steps_per_unit);
}

}  // namespace fastdigits
