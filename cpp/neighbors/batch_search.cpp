#include "neighbors/batch_search.hpp"

#include <bit>

#include "neighbors/survivors.hpp"

namespace fastdigits {
namespace {

class BatchSearch {
 public:
  BatchSearch(const FilterJob& job, size_t batch)
      : job_(job),
        filter_(job.filter),
        space_(job.references.space()),
        kernels_(space_.scan()),
        measuring_{{job.queries, job.references},
                   space_,
                   filter_.grid.steps_per_unit(),
                   filter_.on_grid.radii.empty() && job.queries_on_grid.radii.empty(),
                   {}},
        rows_(job.batches.rows(batch)),
        box_(job.batches.box(batch)),
        points_(rows_.size()),
        codes_(rows_.size() * kernels_.packed_words(filter_.encoder.width())),
        queries_(encode_queries()),
        survivors_(filter_, space_, queries_),
        gaps_(rows_.size()),
        near_(rows_.size()) {}

  std::vector<NeighborList> run(Share share) {
    if (share.count > 1) most_candidates_ = SIZE_MAX;  // too few queries to gain by sharing rows
    const std::vector<uint64_t> order = leaves_nearest_first();
    for (size_t i = share.index; i < order.size(); i += share.count) {
      visit(filter_.leaves[static_cast<uint32_t>(order[i])]);
    }
    std::vector<NeighborList> found;
    found.reserve(queries_.size());
    for (Query& query : queries_) {
      found.push_back(is_given_up(query) ? NeighborList() : query.shortlist.finish());
      pacer_.add_work(256 * job_.k);
    }
    return found;
  }

 private:
  std::vector<Query> encode_queries() {
    const size_t width = filter_.encoder.width();
    const GridRows& on_grid = job_.queries_on_grid;
    std::vector<Query> queries;
    queries.reserve(rows_.size());
    filter_.encoder.encode(
        on_grid.bytes, rows_, [&](size_t i, const int8_t* code, double rounding) {
          const uint32_t row = rows_[i];
          uint32_t* packed = &codes_[i * kernels_.packed_words(width)];
          points_.set(i, job_.batches.point(row));
          queries.push_back({on_grid.bytes.row(row), packed, on_grid.radii_of(row), rounding,
                             kernels_.pack_query(code, width, packed),
                             Shortlist(row, job_.k, measuring_)});
        });
    return queries;
  }

  // A candidate costs several times as much as a pair that is measured along with many others.
  bool is_given_up(const Query& query) const {
    return query.shortlist.candidates() > most_candidates_;
  }

  // Each leaf's number is in the low half of its key.
  std::vector<uint64_t> leaves_nearest_first() const {
    std::vector<float> distances(filter_.leaves.size());
    kernels_.box_gaps(box_.mean.data(), box_.mean.data(), filter_.leaf_means.boxes(),
                      distances.data());
    std::vector<uint64_t> keys(distances.size());
    for (size_t leaf = 0; leaf < keys.size(); ++leaf) {
      keys[leaf] = uint64_t{std::bit_cast<uint32_t>(distances[leaf])} << 32 | leaf;
    }
    std::ranges::sort(keys);
    return keys;
  }

  // A row that scores more cannot be a neighbour.
  int32_t score_limit(const Query& query, const Leaf& leaf) const {
    constexpr double highest = INT32_MAX - 1;  // a row that has been dealt with scores above it
    const double length =
        (query.grid_reach(leaf) + filter_.sketch_slack) * filter_.encoder.codes_per_step() +
        query.code_rounding + leaf.code_rounding;
    const double score = (space_.is_l1() ? length : length * length / 2) - query.base;
    return static_cast<int32_t>(std::min(highest, score + 1));
  }

  // Lists the queries whose reach touches the leaf's box.
  std::span<const uint16_t> queries_near(const Leaf& leaf) {
    const float* low = leaf.box.low.data();
    const float* high = leaf.box.high.data();
    const double margin = leaf.grid_rounding + filter_.sketch_slack;
    kernels_.box_gaps(low, high, {box_.low.data(), box_.high.data(), 1, guide_width}, gaps_.data());
    if (gaps_[0] > space_.power(longest_reach_ + margin)) return {};
    kernels_.box_gaps(low, high, points_.boxes(), gaps_.data());
    double longest_reach = 0;
    size_t count = 0;
    for (size_t i = 0; i < queries_.size(); ++i) {
      if (is_given_up(queries_[i])) continue;
      const double reach = queries_[i].shortlist.reach() + queries_[i].radii.below;
      longest_reach = std::max(longest_reach, reach);
      near_[count] = static_cast<uint16_t>(i);
      count += static_cast<size_t>(gaps_[i] <= space_.power(reach + margin));
    }
    longest_reach_ = longest_reach;
    return {near_.data(), count};
  }

  void visit(const Leaf& leaf) {
    const std::span<const uint16_t> near = queries_near(leaf);
    if (near.empty()) return;
    for (size_t first = 0; first < near.size(); first += kernels_.tile_queries) {
      scan(near.subspan(first, std::min(kernels_.tile_queries, near.size() - first)), leaf);
      if (survivors_.size() >= leaf_rows) survivors_.flush(leaf);
    }
    survivors_.flush(leaf);
  }

  void scan(std::span<const uint16_t> tile, const Leaf& leaf) {
    std::array<const uint32_t*, max_scan_queries> codes{};
    for (size_t i = 0; i < tile.size(); ++i) codes[i] = queries_[tile[i]].code;
    kernels_.scan(codes.data(), tile.size(), leaf.codes, leaf.rows.size(), filter_.encoder.width(),
                  scores_.data());
    pacer_.add_work(16 * filter_.encoder.width());
    for (size_t i = 0; i < tile.size(); ++i) sift(tile[i], leaf, scores_[i]);
  }

  void sift(uint16_t query, const Leaf& leaf, LeafScores& scores) {
    const size_t rows = leaf.rows.size();
    // While the reach is unknown, the best bounds go first: they may rule out the others.
    if (queries_[query].shortlist.reach() == unbounded && rows > 2 * job_.k) {
      const int32_t best = kernels_.limit_for(scores, rows, job_.k);
      survivors_.add(query, scores, rows, best);
      survivors_.flush(leaf);
      for (int32_t& score : scores.of_row) score = score <= best ? INT32_MAX : score;
    }
    survivors_.add(query, scores, rows, score_limit(queries_[query], leaf));
  }

  std::array<LeafScores, max_scan_queries> scores_{};
  const FilterJob& job_;
  const Filter& filter_;
  Space space_;
  const ScanKernels& kernels_;
  Measuring measuring_;
  RowList rows_;
  Box box_;
  PointColumns points_;
  Buffer<uint32_t> codes_;
  std::vector<Query> queries_;
  SurvivorQueue survivors_;
  std::vector<float> gaps_;
  std::vector<uint16_t> near_;
  size_t most_candidates_ = job_.references.size() / 10 + 16 * job_.k + 1024;
  double longest_reach_ = unbounded;
  Pacer pacer_;
};

}  // namespace

std::vector<NeighborList> search_batch(const FilterJob& job, size_t batch, Share share) {
  return BatchSearch(job, batch).run(share);
}

}  // namespace fastdigits
