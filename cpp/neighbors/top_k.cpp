#include "neighbors/top_k.hpp"

#include <algorithm>
#include <array>

namespace fastdigits {
namespace {

constexpr size_t short_list = 40;

// Counting how many go before each takes no unpredictable branch, which makes it the quicker sort
// for a short list. Equal distances are then put in order by insertion.
void sort_short(NeighborList& list) {
  std::array<double, short_list> distances{};
  std::array<uint8_t, short_list> ties{};
  std::array<Neighbor, short_list> sorted{};
  std::ranges::transform(list, distances.begin(), &Neighbor::distance);
  for (const Neighbor& neighbor : list) {
    double nearer = 0;
#pragma omp simd reduction(+ : nearer)
    for (size_t i = 0; i < list.size(); ++i) nearer += distances[i] < neighbor.distance ? 1.0 : 0.0;
    const auto rank = static_cast<size_t>(nearer);
    size_t place = rank + ties[rank]++;
    for (; place > rank && neighbor.row < sorted[place - 1].row; --place)
      sorted[place] = sorted[place - 1];
    sorted[place] = neighbor;
  }
  std::copy_n(sorted.begin(), list.size(), list.begin());
}

}  // namespace

void TopK::offer(std::span<const Neighbor> neighbors) {
  kept_.reserve(k_ + k_ / 4 + 8);
  for (const Neighbor& neighbor : neighbors) {
    if (neighbor < kth_) kept_.push_back(neighbor);
  }
  // Long lists are trimmed only now and then, so that the cost per neighbour stays constant.
  if (kept_.size() < k_ + (k_ < short_list ? 0 : k_ / 4)) return;
  if (kept_.size() <= short_list) {
    if (!std::is_sorted(kept_.begin(), kept_.end())) sort_short(kept_);
  } else {
    std::nth_element(kept_.begin(), kept_.begin() + static_cast<std::ptrdiff_t>(k_ - 1),
                     kept_.end());
  }
  kept_.resize(k_);
  kth_ = kept_.back();
}

NeighborList TopK::take_sorted() {
  if (!std::is_sorted(kept_.begin(), kept_.end())) std::sort(kept_.begin(), kept_.end());
  kept_.resize(std::min(k_, kept_.size()));
  return std::move(kept_);
}

}  // namespace fastdigits
