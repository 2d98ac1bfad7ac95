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
    admit(query(i), row(i), space_.root(static_cast<double>(sums_[i])));
  }
  pacer_.add_work(count * (bytes.columns + 64));
}

void SurvivorQueue::admit(Query& query, uint32_t row, double length) const {
  if (exact_) return query.shortlist.add_measured({length, row});
  const Radii radii = on_grid_.radii_of(row);
  query.shortlist.add_bounded(row, length - query.radii.below - radii.below,
                              length + query.radii.above + radii.above);
}

}  // namespace fastdigits
