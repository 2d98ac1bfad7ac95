// Takes one group of similar queries through a filter.
#pragma once

#include "neighbors/filter.hpp"
#include "neighbors/top_k.hpp"

namespace fastdigits {

// One of several interleaved shares of the references.
struct Share {
  size_t index;
  size_t count;
};

struct FilterJob {
  const Filter& filter;
  const Points& references;
  const Points& queries;
  const GridRows& queries_on_grid;
  const Groups& batches;
  size_t k;
};

// Returns up to k neighbours within the share for each query of the batch, nearest first.
// A query for which the filter rules out too little is given up, and its list is empty.
std::vector<NeighborList> search_batch(const FilterJob& job, size_t batch, Share share);

}  // namespace fastdigits
