#include "neighbors/survivors.hpp"

#include <utility>

namespace fastdigits {

void SurvivorQueue::flush(const Leaf& leaf) {
  const ByteMatrix& bytes = on_grid_.bytes;
  const size_t count = std::exchange(size_, 0);
  const auto query = [&](size_t i) -> Query& { return queries_[pairs_[i] / leaf_rows]; };
  const auto row = [&](size_t i) { return leaf.rows[pairs_[i] % leaf_rows]; };
  for (size_t i = 0; i < count; ++i) {
    addresses_[i] = {query(i).bytes, bytes.row(row(i))};
  }
  space_.scan().pair_distances(addresses_.data(), count, bytes.columns, sums_.data());
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto sum = static_cast<double>(static_cast<int64_t>(sums_[i]));
    const bool within_reach = sum <= space_.power(query(i).grid_reach(leaf));
    pairs_[kept] = pairs_[i];
    sums_[kept] = sums_[i];
    kept += static_cast<size_t>(within_reach);
  }
  for (size_t i = 0; i < kept; ++i) {
    const double length = space_.root(static_cast<double>(static_cast<int64_t>(sums_[i])));
    const Radii radii = on_grid_.radii_of(row(i));
    query(i).shortlist.add(row(i), length - query(i).radii.below - radii.below,
                           length + query(i).radii.above + radii.above);
  }
  pacer_.add_work(count * (bytes.columns + 64));
}

}  // namespace fastdigits
