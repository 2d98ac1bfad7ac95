// The two searches that prepare nothing. Each takes a batch of consecutive queries through a share
// of the references, block by block, and returns lists as search_batch does.
#pragma once

#include "neighbors/batch_search.hpp"

namespace fastdigits {

struct UnpreparedJob {
  const Points& references;
  const Points& queries;
  size_t first_query;
  size_t query_count;
  size_t k;
};

// Gives up no query.
std::vector<NeighborList> measure_every_pair(const UnpreparedJob& job, Share share);

// Measures only the pairs that a float32 matrix product cannot rule out. Not for L1.
// Any centre is safe; one among the references rules out most.
std::vector<NeighborList> screen_by_products(const UnpreparedJob& job, Share share,
                                             std::span<const double> centre);

}  // namespace fastdigits
