// The one search driver: exact nearest neighbours, ordered by (distance, row).
#pragma once

#include <optional>

#include "neighbors/filter.hpp"
#include "neighbors/tree.hpp"

namespace fastdigits {

// One row of k neighbours for each query.
struct Neighbors {
  MatrixView<double> distances;
  MatrixView<int64_t> rows;
};

class Index {
 public:
  // Borrows the references: at least one row and fewer than 2^32. The workload decides how much
  // preparation pays; any search is right afterwards.
  Index(const Samples& references, Metric metric, const Workload& workload);

  size_t size() const { return references_.size(); }
  size_t features() const { return references_.features(); }

  // Needs 1 <= k <= size(). Several threads may search at once.
  void search(const Samples& query_rows, const Neighbors& out) const;

 private:
  Points references_;
  Route route_;
  std::optional<Tree> tree_;
  std::optional<Filter> filter_;
};

}  // namespace fastdigits
