// Pairs that the scan could not rule out, on their way to the queries' shortlists.
#pragma once

#include "base/parallel.hpp"
#include "neighbors/filter.hpp"
#include "neighbors/shortlist.hpp"

namespace fastdigits {

struct Query {
  const uint8_t* bytes;
  const uint32_t* code;
  Radii radii;
  double code_rounding;
  int32_t base;
  Shortlist shortlist;

  // A row of this leaf that is further away on the grid cannot be a neighbour.
  double grid_reach(const Leaf& leaf) const {
    return shortlist.reach() + radii.below + leaf.grid_rounding;
  }
};

// Pairs wait for each other, so that their rows can be fetched ahead of need.
class SurvivorQueue {
 public:
  static constexpr size_t capacity = (max_scan_queries + 2) * leaf_rows;

  SurvivorQueue(const Filter& filter, Space space, std::span<Query> queries)
      : on_grid_(filter.on_grid), space_(space), queries_(queries) {}

  size_t size() const { return size_; }

  // Adds the rows that score at most `limit` for the query at this place in the batch.
  void add(uint32_t query, const LeafScores& scores, size_t rows, int32_t limit) {
    size_ += space_.scan().select(scores, rows, limit, query * leaf_rows, &pairs_[size_]);
  }

  // Measures the waiting pairs, all of this leaf, on the grid.
  void flush(const Leaf& leaf);

 private:
  const GridRows& on_grid_;
  Space space_;
  std::span<Query> queries_;
  size_t size_ = 0;
  Pacer pacer_;
  Buffer<uint32_t> pairs_{capacity};  // query * leaf_rows + position in the leaf
  Buffer<BytePair> addresses_{capacity};
  Buffer<uint64_t> sums_{capacity};
};

}  // namespace fastdigits
