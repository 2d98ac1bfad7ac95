#include "neighbors/plan.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "neighbors/lengths.hpp"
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

// Beyond these widths, fitting a sketch takes too much memory.
constexpr size_t most_projected_features = 16384;
constexpr size_t most_grouped_features = 4096;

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
