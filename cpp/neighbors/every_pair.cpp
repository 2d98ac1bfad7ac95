#include <numeric>

#include "neighbors/distance.hpp"
#include "neighbors/unprepared.hpp"

namespace fastdigits {

std::vector<NeighborList> measure_every_pair(const UnpreparedJob& job, Share share) {
  const Points& references = job.references;
  ExactDistances exact(job.queries, references);
  std::vector<TopK> nearest(job.query_count, TopK(job.k));
  const size_t block = rows_per_pass(references.features());
  std::vector<uint32_t> rows;
  NeighborList measured;
  for (size_t first = share.index * block; first < references.size();
       first += share.count * block) {
    rows.resize(std::min(block, references.size() - first));
    std::iota(rows.begin(), rows.end(), first);
    measured.resize(rows.size());
    exact.measure_each(job.first_query, job.first_query + job.query_count, rows,
                       [&](size_t query, std::span<const double> distances) {
                         for (size_t i = 0; i < rows.size(); ++i)
                           measured[i] = {distances[i], rows[i]};
                         nearest[query - job.first_query].offer(measured);
                       });
  }
  std::vector<NeighborList> found(job.query_count);
  std::ranges::transform(nearest, found.begin(), &TopK::take_sorted);
  return found;
}

}  // namespace fastdigits
