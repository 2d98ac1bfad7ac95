#include "neighbors/index.hpp"

#include <mutex>

#include "base/parallel.hpp"
#include "neighbors/unprepared.hpp"

namespace fastdigits {
namespace {

// Threads get batches of queries when there are many, and shares of the references when few.
struct Division {
  Division(size_t queries, size_t batch_size, size_t bytes_per_query)
      : batch_size(batch_size),
        batches(divide_up(queries, batch_size)),
        shares(std::min(divide_up(thread_count(), batches),
                        1 + queries * bytes_per_query / (size_t{1} << 22))) {}

  size_t batch_size;
  size_t batches;
  size_t shares;
};

size_t largest_batch(size_t k) { return std::clamp<size_t>((size_t{1} << 16) / k, 12, 144); }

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

template <class SearchBatch>
void search_unprepared(const SearchBatch& search, const Points& queries, const Points& references,
                       size_t k, const Deliver& deliver) {
  // Each batch reads all the references, and each share measures its own k of them.
  const size_t fewest = std::min(references.size() / (32 * k) + 8, largest_batch(k) / 3);
  const size_t batches =
      std::min(round_up(divide_up(queries.size(), largest_batch(k)), thread_count()),
               std::max<size_t>(queries.size() / fewest, 1));
  // Very wide rows count for less, since each share needs room for a dozen of them.
  const Division division(queries.size(), round_up(divide_up(queries.size(), batches), 8),
                          8 * references.size() * std::min<size_t>(references.features(), 8192));
  run(
      division,
      [&](size_t batch, Share share) {
        const size_t first = batch * division.batch_size;
        const size_t count = std::min(division.batch_size, queries.size() - first);
        return search({references, queries, first, count, k}, share);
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

void search_filter(const Filter& filter, const Points& queries, const Points& references, size_t k,
                   const Deliver& deliver) {
  const size_t even_batch = round_up(divide_up(queries.size(), 2 * thread_count()), 12);
  const Division division(queries.size(), std::min(largest_batch(k), even_batch),
                          references.size() * filter.encoder.width());
  const GridRows on_grid = filter.grid.quantise(queries);
  const Groups batches(on_grid.bytes, *filter.plan.guide, division.batch_size);
  const FilterJob job{filter, references, queries, on_grid, batches, k};
  run(
      division, [&](size_t batch, Share share) { return search_batch(job, batch, share); },
      [&](size_t batch, size_t i, const NeighborList& list) {
        deliver(batches.rows(batch)[i], list);
      });
}

using Search = std::function<void(const Points& queries, const Deliver& deliver)>;

// The queries that `first` gives up are copied, so that they go through `second` together.
Search with_fallback(const Search& first, const Search& second) {
  return [=](const Points& queries, const Deliver& deliver) {
    std::mutex mutex;
    std::vector<size_t> given_up;
    first(queries, [&](size_t query, const NeighborList& list) {
      if (!list.empty()) return deliver(query, list);
      const std::scoped_lock lock(mutex);
      given_up.push_back(query);
    });
    if (given_up.empty()) return;
    std::visit(
        [&]<class T>(MatrixView<const T> view) {
          Buffer<T> copy(given_up.size() * view.columns);
          for (size_t i = 0; i < given_up.size(); ++i)
            std::copy_n(view.row(given_up[i]), view.columns, &copy[i * view.columns]);
          second({MatrixView<const T>{copy.data(), given_up.size(), view.columns}, queries.space()},
                 [&](size_t i, const NeighborList& list) { deliver(given_up[i], list); });
        },
        queries.samples());
  };
}

}  // namespace

Index::Index(const Samples& references, Metric metric, const Workload& workload)
    : references_(references, {metric, &active_kernels()}),
      route_(workload.route),
      tree_(plan_tree(references_, workload)) {
  if (tree_) return;
  if (std::optional<Grid> grid = plan_grid(references_, workload))
    filter_.emplace(references_, std::move(*grid), workload);
}

void Index::search(const Samples& query_rows, const Neighbors& out) const {
  const Points queries(query_rows, references_.space());
  if (queries.size() == 0) return;
  const size_t k = out.rows.columns;
  const Deliver deliver = [&](size_t query, const NeighborList& list) { write(list, query, out); };
  if (tree_) return search_tree(*tree_, queries, references_, k, deliver);
  Search search = [&](const Points& some, const Deliver& use) {
    search_unprepared(measure_every_pair, some, references_, k, use);
  };
  if (products_pay(references_, queries, k, route_)) {
    search = with_fallback(
        [&](const Points& some, const Deliver& use) {
          const std::vector<double> centre = robust_centre(references_);
          const auto screen = [&](const UnpreparedJob& job, Share share) {
            return screen_by_products(job, share, centre);
          };
          search_unprepared(screen, some, references_, k, use);
        },
        search);
  }
  if (filter_) {
    search = with_fallback(
        [&](const Points& some, const Deliver& use) {
          search_filter(*filter_, some, references_, k, use);
        },
        search);
  }
  search(queries, deliver);
}

}  // namespace fastdigits
