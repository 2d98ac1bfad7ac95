#include "neighbors/index.hpp"

#include <mutex>
#include <numeric>

#include "base/parallel.hpp"
#include "neighbors/batch_search.hpp"
#include "neighbors/distance.hpp"

namespace fastdigits {
namespace {

// Threads get batches of queries when there are many, and shares of the references when few.
struct Division {
  Division(size_t queries, size_t k, size_t bytes_per_query) {
    const size_t threads = thread_count();
    const size_t largest = std::clamp<size_t>((size_t{1} << 16) / k, 12, 144);
    batch_size = std::min(largest, round_up(divide_up(queries, 2 * threads), 12));
    batches = divide_up(queries, batch_size);
    const size_t worthwhile = 1 + queries * bytes_per_query / (size_t{1} << 22);
    shares = std::min(divide_up(threads, batches), worthwhile);
  }

  size_t batch_size;
  size_t batches;
  size_t shares;
};

// Takes one query's neighbours, on any thread.
using Deliver = std::function<void(size_t, const NeighborList&)>;

void write(const NeighborList& neighbors, size_t query, const Neighbors& out) {
  for (size_t i = 0; i < out.rows.columns; ++i) {
    // A list is short only if another thread changed the arrays during the search.
    const Neighbor neighbor = i < neighbors.size() ? neighbors[i] : Neighbor{unbounded, 0};
    out.distances.row(query)[i] = neighbor.distance;
    out.rows.row(query)[i] = neighbor.row;
  }
}

// search(batch, share) returns a list for each query; use(batch, i, list) gets them, merged.
template <class Search, class Use>
void run(const Division& division, const Search& search, const Use& use) {
  const size_t shares = division.shares;
  std::vector<std::vector<NeighborList>> found(division.batches * shares);
  const auto merge = [&](size_t batch) {
    std::vector<NeighborList> lists = std::move(found[batch * shares]);
    for (size_t i = 0; i < lists.size(); ++i) {
      for (size_t share = 1; share < shares; ++share) {
        const NeighborList& more = found[batch * shares + share][i];
        const auto middle = lists[i].insert(lists[i].end(), more.begin(), more.end());
        std::inplace_merge(lists[i].begin(), middle, lists[i].end());
      }
      use(batch, i, lists[i]);
    }
  };
  parallel_for(found.size(), 1, [&](Block task) {
    found[task.first] = search(task.first / shares, Share{task.first % shares, shares});
    if (shares == 1) merge(task.first);
  });
  for (size_t batch = 0; shares > 1 && batch < division.batches; ++batch) merge(batch);
}

// Each block of references meets all the queries of the batch while it is in cache.
std::vector<NeighborList> measure_every_pair(const Points& queries, size_t first_query,
                                             size_t query_count, const Points& references, size_t k,
                                             Share share) {
  ExactDistances exact(queries, references);
  std::vector<TopK> nearest(query_count, TopK(k));
  const size_t block = rows_per_pass(references.features());
  std::vector<uint32_t> rows;
  NeighborList measured;
  for (size_t first = share.index * block; first < references.size();
       first += share.count * block) {
    rows.resize(std::min(block, references.size() - first));
    std::iota(rows.begin(), rows.end(), first);
    measured.resize(rows.size());
    exact.measure_each(first_query, first_query + query_count, rows,
                       [&](size_t query, std::span<const double> distances) {
                         for (size_t i = 0; i < rows.size(); ++i)
                           measured[i] = {distances[i], rows[i]};
                         nearest[query - first_query].offer(measured);
                       });
  }
  std::vector<NeighborList> found(query_count);
  std::ranges::transform(nearest, found.begin(), &TopK::take_sorted);
  return found;
}

void search_plainly(const Points& queries, const Points& references, size_t k,
                    const Deliver& deliver) {
  const Division division(queries.size(), k, 8 * references.size() * references.features());
  run(
      division,
      [&](size_t batch, Share share) {
        const size_t first = batch * division.batch_size;
        const size_t count = std::min(division.batch_size, queries.size() - first);
        return measure_every_pair(queries, first, count, references, k, share);
      },
      [&](size_t batch, size_t i, const NeighborList& list) {
        deliver(batch * division.batch_size + i, list);
      });
}

void search_tree(const Tree& tree, const Points& queries, const Points& references, size_t k,
                 const Deliver& deliver) {
  parallel_for(queries.size(), divide_up(1024, k), [&](Block block) {
    Measuring measuring{{queries, references}, references.space(), 1, false, {}};
    for (size_t query = block.first; query < block.end(); ++query) {
      checkpoint();
      Shortlist shortlist(query, k, measuring);
      tree.search(queries, query, shortlist);
      deliver(query, shortlist.finish());
    }
  });
}

// Copies the listed queries, so that they meet each block of references together.
void search_listed_plainly(const Points& queries, RowList listed, const Points& references,
                           size_t k, const Deliver& deliver) {
  std::visit(
      [&]<class T>(MatrixView<const T> view) {
        Buffer<T> copy(listed.size() * view.columns);
        for (size_t i = 0; i < listed.size(); ++i)
          std::copy_n(view.row(listed[i]), view.columns, &copy[i * view.columns]);
        search_plainly(
            {MatrixView<const T>{copy.data(), listed.size(), view.columns}, queries.space()},
            references, k, [&](size_t i, const NeighborList& list) { deliver(listed[i], list); });
      },
      queries.samples());
}

void search_filter(const Filter& filter, const Points& queries, const Points& references, size_t k,
                   const Deliver& deliver) {
  const Division division(queries.size(), k, references.size() * filter.encoder.width());
  const GridRows on_grid = filter.grid.quantise(queries);
  const Groups batches(on_grid.bytes, *filter.plan.guide, division.batch_size);
  const FilterJob job{filter, references, queries, on_grid, batches, k};
  std::mutex mutex;
  std::vector<uint32_t> given_up;
  run(
      division, [&](size_t batch, Share share) { return search_batch(job, batch, share); },
      [&](size_t batch, size_t i, const NeighborList& list) {
        if (!list.empty()) return deliver(batches.rows(batch)[i], list);
        const std::scoped_lock lock(mutex);
        given_up.push_back(batches.rows(batch)[i]);
      });
  if (!given_up.empty()) search_listed_plainly(queries, given_up, references, k, deliver);
}

}  // namespace

Index::Index(const Samples& references, Metric metric, const Workload& workload)
    : references_(references, {metric, &active_kernels()}),
      tree_(plan_tree(references_, workload)) {
  if (!tree_ && filter_pays(size(), features(), workload)) filter_.emplace(references_, workload);
}

void Index::search(const Samples& query_rows, const Neighbors& out) const {
  const Points queries(query_rows, references_.space());
  if (queries.size() == 0) return;
  const size_t k = out.rows.columns;
  const Deliver deliver = [&](size_t query, const NeighborList& list) { write(list, query, out); };
  if (tree_) {
    search_tree(*tree_, queries, references_, k, deliver);
  } else if (filter_) {
    search_filter(*filter_, queries, references_, k, deliver);
  } else {
    search_plainly(queries, references_, k, deliver);
  }
}

}  // namespace fastdigits
