#include "neighbors/route.hpp"

#include <algorithm>

#include "neighbors/lengths.hpp"
#include "neighbors/quantile.hpp"

namespace fastdigits {
namespace {

// Beyond these widths, sums could wrap (the scan) or scratch space grows too large (the product).
constexpr size_t most_scanned_features = size_t{1} << 22;
constexpr size_t most_multiplied_features = size_t{1} << 18;

// Up to this width a tree beats the filter even on rows with no structure.
constexpr size_t always_tree_features = 5;

// The mean, when a few of the references are the queries.
double rows_visited(const Tree& tree, const Points& references, size_t k) {
  Measuring measuring{{references, references}, references.space(), 1, false, {}};
  const std::vector<uint32_t> probes = spread_rows(references.size(), 8);
  size_t rows = 0;
  for (const uint32_t probe : probes) {
    Shortlist shortlist(probe, k + 1, measuring);
    rows += tree.search(references, probe, shortlist);
  }
  return static_cast<double>(rows) / static_cast<double>(probes.size());
}

// With fewer references than this, measuring what the filter leaves costs more than it saves.
double fewest_worth_filtering(const Points& references, const Grid& grid, size_t k) {
  const Lengths lengths = sample_lengths(references);
  std::vector<uint8_t> bytes(references.features());
  std::vector<float> roundings;
  for (const uint32_t row : spread_rows(references.size(), 5))
    roundings.push_back(grid.quantise_row(references, row, bytes.data()).below);
  // Even on a perfect grid, the scan's codes blur a length by over a hundredth.
  const double least_blur = 0.015 * lengths.usual;
  const double blur = std::max(2 * quantile(roundings, 0.5) / grid.steps_per_unit(), least_blur);
  // A coarse grid means that a few features make the spread, and near rows differ less than it.
  const double per_neighbor = 600 * std::pow(blur / lengths.spread, 2) * blur / least_blur;
  // Where most distances are equal, the few that differ may still be the near ones.
  return static_cast<double>(k + 5) *
         std::fmin(per_neighbor, 5 * static_cast<double>(references.features()));
}

}  // namespace

std::optional<Tree> plan_tree(const Points& references, const Workload& workload) {
  if (references.space().is_cosine() || references.features() > Tree::most_features) return {};
  if (workload.route == Route::tree) return Tree(references);
  if (workload.route != Route::automatic || workload.queries <= 4) return {};
  if (references.features() <= always_tree_features) return Tree(references);
  // Wider rows suit a tree only if they lie near a surface, and building one is the way to tell.
  if (references.size() < 4096 || workload.queries < references.size() / 32) return {};
  Tree tree(references);
  const double even = 4 * std::sqrt(references.size()) + 16 * static_cast<double>(workload.k);
  if (rows_visited(tree, references, workload.k) > even) return {};
  return tree;
}

std::optional<Grid> plan_grid(const Points& references, const Workload& workload) {
  const size_t features = references.features();
  if (features > most_scanned_features || workload.route == Route::plain ||
      workload.route == Route::products)
    return {};
  if (workload.route != Route::automatic) return Grid(references);
  if (references.size() <= 2 * workload.k + 16) return {};

  // `even` is how many queries an unprepared search answers in the time that preparing takes.
  const bool is_bytes = references.bytes() != nullptr;
  if (references.space().is_l1() || features > most_multiplied_features) {
    const size_t even = is_bytes ? std::min<size_t>(20 + features / 4, 80) : 16;
    return workload.queries > even ? std::optional(Grid(references)) : std::nullopt;
  }
  const auto rows = static_cast<double>(references.size());
  const auto width = static_cast<double>(features);
  const bool needs_no_rounding = is_bytes && !references.space().is_cosine();
  const double even = (needs_no_rounding ? 85 : 110) * (width + 100) / (width + 10);
  const double rows_to_start_a_query = 150 + (needs_no_rounding ? 0 : 40'000 / (width + 4));
  const double spare_rows =
      rows - rows_to_start_a_query - even * (rows + 400) / static_cast<double>(workload.queries);
  if (spare_rows <= 0) return {};
  Grid grid(references);
  if (is_bytes || spare_rows > fewest_worth_filtering(references, grid, workload.k)) return grid;
  return {};
}

bool products_pay(const Points& references, const Points& queries, size_t k, Route route) {
  if (references.space().is_l1() || references.features() > most_multiplied_features) return false;
  if (route != Route::automatic) return route != Route::plain;
  const bool all_bytes = references.bytes() != nullptr && queries.bytes() != nullptr;
  // Converting a reference costs as much as measuring it against this many queries.
  const size_t even = std::min<size_t>(references.features() / 32, all_bytes ? 40 : 3);
  return queries.size() > even && references.size() > 2 * k + 16;
}

}  // namespace fastdigits
