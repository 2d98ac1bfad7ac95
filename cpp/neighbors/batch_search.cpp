#include "neighbors/batch_search.hpp"

#include <bit>
#include <numeric>

#include "base/parallel.hpp"
#include "neighbors/shortlist.hpp"

namespace fastdigits {
namespace {

struct Query {
  const uint8_t* bytes;
  const uint32_t* code;
  Radii radii;
  double code_rounding;
  int32_t base;
  Shortlist shortlist;
};

class BatchSearch {
 public:
  BatchSearch(const FilterJob& job, size_t batch)
      : job_(job),
        filter_(job.filter),
        space_(job.references.space()),
        kernels_(space_.scan()),
        exact_(job.queries, job.references),
        bytes_are_exact_(filter_.on_grid.radii.empty() && job.queries_on_grid.radii.empty()),
        rows_(job.batches.rows(batch)),
        mean_(job.batches.box(batch).mean),
        points_(rows_.size()),
        gaps_(rows_.size()) {
    const size_t width = filter_.encoder.width();
    const size_t words = kernels_.packed_words(width);
    const GridRows& on_grid = job.queries_on_grid;
    codes_ = Buffer<uint32_t>(rows_.size() * words);
    queries_.reserve(rows_.size());
    filter_.encoder.encode(
        on_grid.bytes, rows_, [&](size_t i, const int8_t* code, double rounding) {
          const uint32_t row = rows_[i];
          points_.set(i, job.batches.point(row));
          queries_.push_back(
              {on_grid.bytes.row(row), &codes_[i * words], on_grid.radii_of(row), rounding,
               kernels_.pack_query(code, width, &codes_[i * words]),
               Shortlist(row, job.k, space_, filter_.grid.steps_per_unit(), exact_)});
        });
  }

  std::vector<NeighborList> run(Share share) {
    const std::vector<uint64_t> order = leaves_nearest_first();
    for (size_t i = share.index; i < order.size(); i += share.count) {
      visit(filter_.leaves[static_cast<uint32_t>(order[i])]);
    }
    std::vector<NeighborList> found;
    found.reserve(queries_.size());
    for (Query& query : queries_) {
      checkpoint();
      found.push_back(query.shortlist.finish());
    }
    return found;
  }

 private:
  // Each leaf's number is in the low half of its key.
  std::vector<uint64_t> leaves_nearest_first() const {
    std::vector<float> distances(filter_.leaves.size());
    kernels_.box_gaps(mean_.data(), mean_.data(), filter_.leaf_means.boxes(), distances.data());
    std::vector<uint64_t> keys(distances.size());
    for (size_t leaf = 0; leaf < keys.size(); ++leaf) {
      keys[leaf] = uint64_t{std::bit_cast<uint32_t>(distances[leaf])} << 32 | leaf;
    }
    std::ranges::sort(keys);
    return keys;
  }

  // A row of this leaf that is further from the query on the grid cannot be a neighbour.
  double grid_reach(const Query& query, const Leaf& leaf) const {
    return query.shortlist.reach() + query.radii.below + leaf.grid_rounding;
  }

  int32_t score_limit(const Query& query, const Leaf& leaf) const {
    const double length =
        (grid_reach(query, leaf) + filter_.sketch_slack) * filter_.encoder.codes_per_step() +
        query.code_rounding + leaf.code_rounding;
    const double limit = (space_.is_l1() ? length : length * length / 2) - query.base;
    return limit < INT32_MAX - 1 ? static_cast<int32_t>(limit) + 1 : INT32_MAX;
  }

  void visit(const Leaf& leaf) {
    kernels_.box_gaps(leaf.box.low.data(), leaf.box.high.data(), points_.boxes(), gaps_.data());
    std::array<Query*, max_scan_queries> tile{};
    size_t count = 0;
    for (size_t i = 0; i < queries_.size(); ++i) {
      tile[count] = &queries_[i];
      count += static_cast<size_t>(
          gaps_[i] <= space_.power(grid_reach(queries_[i], leaf) + filter_.sketch_slack));
      if (count == kernels_.tile_queries || (count > 0 && i + 1 == queries_.size())) {
        scan({tile.data(), count}, leaf);
        count = 0;
      }
    }
  }

  void scan(std::span<Query* const> tile, const Leaf& leaf) {
    std::array<const uint32_t*, max_scan_queries> codes{};
    std::array<int32_t, max_scan_queries> limits{};
    for (size_t i = 0; i < tile.size(); ++i) {
      codes[i] = tile[i]->code;
      limits[i] = score_limit(*tile[i], leaf);
    }
    kernels_.scan(codes.data(), limits.data(), tile.size(), leaf.codes, leaf.rows.size(),
                  filter_.encoder.width(), scores_.data());
    for (size_t i = 0; i < tile.size(); ++i) sift(*tile[i], leaf, scores_[i]);
    // Reading the clock for every tile would slow the scan of short codes.
    if ((work_ += filter_.encoder.width() * 16) > (size_t{1} << 20)) {
      work_ = 0;
      checkpoint();
    }
  }

  void sift(Query& query, const Leaf& leaf, const LeafScores& scores) {
    size_t count = 0;
    for (size_t first = 0; first < leaf.rows.size(); first += 64) {
      uint64_t bits = scores.within_limit[first / 64];
      if (leaf.rows.size() - first < 64) bits &= (uint64_t{1} << (leaf.rows.size() - first)) - 1;
      for (; bits != 0; bits &= bits - 1) {
        survivors_[count++] =
            static_cast<uint8_t>(first + static_cast<size_t>(std::countr_zero(bits)));
      }
    }
    if (count == 0) return;
    std::span<uint8_t> rest(survivors_.data(), count);
    // Among many survivors, the best bounds go first: they may rule out the others.
    if (count > 2 * job_.k + 16) {
      const auto score = [&](uint8_t position) { return scores.score[position]; };
      std::ranges::nth_element(rest, rest.begin() + static_cast<std::ptrdiff_t>(job_.k), {}, score);
      check(query, leaf, rest.first(job_.k));
      rest = rest.subspan(job_.k);
      const int32_t limit = score_limit(query, leaf);
      size_t kept = 0;
      for (const uint8_t position : rest) {
        rest[kept] = position;
        kept += static_cast<size_t>(score(position) <= limit);
      }
      rest = rest.first(kept);
    }
    check(query, leaf, rest);
  }

  void check(Query& query, const Leaf& leaf, std::span<const uint8_t> positions) {
    const ByteMatrix& bytes = filter_.on_grid.bytes;
    work_ += positions.size() * bytes.columns;
    for (size_t i = 0; i < positions.size(); ++i) checked_[i] = leaf.rows[positions[i]];
    kernels_.byte_distances(query.bytes, bytes.data, bytes.columns, checked_.data(),
                            positions.size(), sums_.data());
    const double limit = space_.power(grid_reach(query, leaf));
    for (size_t i = 0; i < positions.size(); ++i) {
      const auto sum = static_cast<double>(static_cast<int64_t>(sums_[i]));
      if (sum > limit) continue;
      const double length = space_.root(sum);
      if (bytes_are_exact_) {
        query.shortlist.add_measured({length, checked_[i]});
      } else {
        const Radii radii = filter_.on_grid.radii_of(checked_[i]);
        query.shortlist.add_bounded(checked_[i], length - query.radii.below - radii.below,
                                    length + query.radii.above + radii.above);
      }
    }
  }

  const FilterJob& job_;
  const Filter& filter_;
  Space space_;
  const ScanKernels& kernels_;
  ExactDistances exact_;
  bool bytes_are_exact_;
  RowList rows_;
  GuidePoint mean_;
  PointColumns points_;
  std::vector<float> gaps_;
  Buffer<uint32_t> codes_;
  std::vector<Query> queries_;
  size_t work_ = 0;
  std::array<LeafScores, max_scan_queries> scores_{};
  std::array<uint8_t, leaf_rows> survivors_{};
  std::array<uint32_t, leaf_rows> checked_{};
  std::array<uint64_t, leaf_rows> sums_{};
};

}  // namespace

std::vector<NeighborList> search_batch(const FilterJob& job, size_t batch, Share share) {
  return BatchSearch(job, batch).run(share);
}

}  // namespace fastdigits
