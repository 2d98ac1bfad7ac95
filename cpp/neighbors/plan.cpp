#include "neighbors/plan.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "neighbors/points.hpp"
#include "neighbors/quantile.hpp"

namespace fastdigits {
namespace {

// Costs are counted in code bytes: the time that the scan spends on one byte of one pair.
constexpr double check_cost_per_feature = 6;
constexpr double check_cost = 2000;
constexpr double projection_cost_per_weight = 2.5;

// Fitting sketches costs about as much as scanning this many pairs in full. It is tried only where
// that is a small part of the scan, since it is wasted on data with no structure. A larger part is
// risked if distances vary much more than those of noise do.
constexpr double fitting_cost_in_pairs = 2.5e6;
constexpr double most_wasted_fraction = 0.06;
constexpr double most_risked_fraction = 0.2;

// Beyond these widths, sums could wrap (the scan) or scratch space grows too large (the others).
constexpr size_t most_scanned_features = size_t{1} << 22;
constexpr size_t most_multiplied_features = size_t{1} << 18;
constexpr size_t most_projected_features = 16384;
constexpr size_t most_grouped_features = 4096;

// Up to this width a tree beats the filter even on rows with no structure.
constexpr size_t always_tree_features = 5;

std::vector<size_t> sketch_widths(size_t features, Space space) {
  std::vector<size_t> widths;
  if (features > (space.is_l1() ? most_grouped_features : most_projected_features)) return widths;
  for (size_t width = 32; width <= (space.is_l1() ? 256 : 128) && 2 * width <= features;
       width *= 2) {
    widths.push_back(width);
  }
  return widths;
}

// Stands in for the search: a few rows of a sample look for their neighbours among the rest.
class Rehearsal {
 public:
  Rehearsal(ByteMatrix bytes, Space space, size_t k)
      : bytes_(bytes), space_(space), rows_(spread_rows(bytes.rows, 512, 2)) {
    const auto size = static_cast<double>(rows_.size());
    const double rank =
        std::max(static_cast<double>(k) / static_cast<double>(bytes.rows), 1.5 / size);
    std::vector<uint64_t> distances(rows_.size());
    for (size_t probe = 0; probe < rows_.size(); probe += probe_stride) {
      space.scan().byte_distances(bytes.row(rows_[probe]), bytes.data, bytes.columns, rows_.data(),
                                  rows_.size(), distances.data());
      limits_.push_back(static_cast<float>(quantile(distances, std::min(rank, 1.0))));
    }
  }

  // The fraction of pairs that the sketch would fail to rule out.
  double survivors(const Sketch& sketch) const {
    const size_t width = sketch.width();
    const std::vector<float> points = sketch.coordinates(bytes_, rows_);
    std::vector<float> by_axis(points.size());
    for (size_t i = 0; i < points.size(); ++i)
      by_axis[i % width * rows_.size() + i / width] = points[i];
    std::vector<float> bounds(rows_.size());
    double survivors = 0;
    for (size_t probe = 0; probe < limits_.size(); ++probe) {
      const float* point = &points[probe * probe_stride * width];
      space_.scan().box_gaps(point, point, {by_axis.data(), by_axis.data(), rows_.size(), width},
                             bounds.data());
      survivors += static_cast<double>(
          std::ranges::count_if(bounds, [&](float bound) { return bound <= limits_[probe]; }) - 1);
    }
    return survivors / static_cast<double>(limits_.size() * rows_.size());
  }

 private:
  static constexpr size_t probe_stride = 16;
  ByteMatrix bytes_;
  Space space_;
  std::vector<uint32_t> rows_;
  std::vector<float> limits_;
};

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

// Of the lengths between rows: the usual one, and its standard deviation.
struct Lengths {
  double usual = 0;
  double spread = 0;
};

Lengths sample_lengths(const Points& references) {
  ExactDistances exact(references, references);
  const std::vector<uint32_t> rows = spread_rows(references.size(), 35);
  constexpr size_t probes = 3;
  Lengths lengths;
  for (size_t probe = 0; probe < probes; ++probe) {
    const auto measured = exact.measure(rows[probe * rows.size() / probes], rows);
    const std::vector<double> distances(measured.begin(), measured.end());
    const auto length = [&](double fraction) {
      return references.space().length_of(quantile(distances, fraction));
    };
    lengths.usual += length(0.5) / probes;
    lengths.spread += (length(0.86) - length(0.18)) / 2 / probes;
  }
  return lengths;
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
  return 600 * static_cast<double>(k + 5) * std::pow(blur / lengths.spread, 2) * blur / least_blur;
}

bool sketches_may_pay(ByteMatrix references, Space space, const Workload& workload) {
  const double pairs = static_cast<double>(references.rows) * static_cast<double>(workload.queries);
  const double fraction = fitting_cost_in_pairs * space.scan().speed / pairs;
  if (references.rows < 2048 || fraction > most_risked_fraction) return false;
  if (fraction < most_wasted_fraction) return true;
  const Lengths lengths = sample_lengths({references, {Metric::l2, space.kernels}});
  const double spread_of_noise = 0.6 * lengths.usual / std::sqrt(references.columns);
  return lengths.spread > 3 * spread_of_noise;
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

Plan make_plan(ByteMatrix references, Space space, const Workload& workload) {
  const std::vector<uint32_t> sample = spread_rows(references.rows, 1024);
  const SketchFamily plain = feature_sketches(references, sample);
  Plan best{plain.guide, plain.choices.front()};

  const auto rows = static_cast<double>(references.rows);
  const auto features = static_cast<double>(references.columns);
  const auto queries = static_cast<double>(workload.queries);
  const double speed = space.scan().speed;
  const bool forced = workload.route == Route::sketch;
  const bool worth_trying =
      workload.route == Route::automatic && sketches_may_pay(references, space, workload);
  const std::vector<size_t> widths = sketch_widths(references.columns, space);
  if (widths.empty() || !(forced || worth_trying)) return best;

  const SketchFamily family = (space.is_l1() ? group_sketches : principal_sketches)(
      references, sample, widths, *space.kernels);
  const Rehearsal rehearsal(references, space, workload.k);
  std::vector<double> costs(family.choices.size());
  parallel_for(costs.size(), 1, [&](Block block) {
    const Sketch& sketch = *family.choices[block.first];
    const double projecting = projection_cost_per_weight * features * (1 / queries + 1 / rows);
    costs[block.first] =
        static_cast<double>(sketch.width()) * (1 + projecting) +
        rehearsal.survivors(sketch) * speed * (check_cost + check_cost_per_feature * features);
  });
  const auto cheapest = std::ranges::min_element(costs);
  if (forced || *cheapest < features) {
    best = {family.guide, family.choices[static_cast<size_t>(cheapest - costs.begin())]};
  }
  return best;
}

}  // namespace fastdigits
