#include "mixture/kmeans.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "kernels/kernels.hpp"

namespace fastdigits {
namespace {

// Lloyd's algorithm stops once no more than one row in this many changes its centre.
constexpr size_t rows_per_change = 500;
constexpr int32_t nowhere = -1;
// Multiply-adds: enough to be worth waking a thread.
constexpr size_t task_work = size_t{1} << 21;

// Distances are summed in T; centres always in float64.
template <class T>
class KMeans {
 public:
  KMeans(const Kernels& kernels, const PanelKernels<T>& panels, const Samples& samples,
         std::span<const double> weights, MatrixView<double> centres)
      : panels_(panels),
        samples_(samples),
        centres_(centres),
        rows_(weights.size()),
        depth_(centres.columns),
        weights_(round_up(rows_, group_rows)),
        nearest_(weights_.size(), std::numeric_limits<T>::infinity()),
        labels_(weights_.size(), nowhere),
        changed_(weights_.size() / group_rows),
        packed_(weights_.size() * depth_),
        origin_(depth_) {
    std::ranges::copy(weights, weights_.begin());
    copy_row(0, origin_.data());
    for_each_group(8, [&](size_t first, const Block&) {
      std::visit([&](auto view) { pack(kernels.mixture, view, first); }, samples_);
    });
  }

  // Returns whether T was precise enough to tell the clusters apart.
  bool run(MatrixView<const double> draws, size_t max_iterations) {
    seed(draws);
    refine(max_iterations);
    double inertia = 0;
    for (size_t row = 0; row < rows_; ++row) inertia += weights_[row] * nearest_[row];
    inertia /= std::reduce(weights_.begin(), weights_.end());
    T reach = 0;
    for (const T value : rounded(centres_)) reach = std::max(reach, std::abs(value));
    return inertia > 1e-30 && inertia < 1e30 && inertia > 1e-9 * reach * reach;
  }

 private:
  // Calls body(first row, block) for each group, which is to be compared with so many centres.
  template <class Body>
  void for_each_group(size_t centres, const Body& body) const {
    parallel_for(weights_.size(), round_up(1 + task_work / (centres * depth_), group_rows),
                 [&](Block block) {
                   for (size_t row = block.first; row < block.end(); row += group_rows) {
                     body(row, block);
                   }
                 });
  }

  template <class In>
  void pack(const MixtureKernels& kernels, MatrixView<const In> view, size_t first) {
    const MixtureRowKernels<In>& rows = kernels.rows<In>();
    for_element<T>(nullptr, rows.pack_floats, rows.pack_doubles)(
        view.row(first), std::min(group_rows, rows_ - first), depth_, origin_.data(),
        &packed_[first * depth_]);
  }

  void copy_row(size_t row, double* out) const {
    std::visit([&](const auto& view) { std::copy_n(view.row(row), depth_, out); }, samples_);
  }

  std::vector<T> rounded(MatrixView<const double> points) const {
    std::vector<T> values(points.rows * depth_);
    for (size_t i = 0; i < points.rows; ++i) {
      for (size_t j = 0; j < depth_; ++j) {
        values[i * depth_ + j] = static_cast<T>(points.row(i)[j] - origin_[j]);
      }
    }
    return values;
  }

  // The row at a fraction of the way through the summed costs, given each group's running total.
  size_t pick(std::span<const double> running, double fraction, bool by_distance) const {
    const double target = fraction * running.back();
    size_t group = 0;
    while (group + 1 < running.size() && running[group] <= target) ++group;
    if (running.back() == 0) group = 0;
    double total = group > 0 ? running[group - 1] : 0;
    size_t row = group * group_rows;
    for (const size_t last = std::min(row + group_rows, rows_) - 1; row < last; ++row) {
      total += by_distance ? weights_[row] * nearest_[row] : weights_[row];
      if (total > target) break;
    }
    return row;
  }

  void seed(MatrixView<const double> draws) {
    const size_t groups = weights_.size() / group_rows;
    std::vector<double> running(groups);
    for (size_t row = 0; row < rows_; ++row) running[row / group_rows] += weights_[row];
    std::vector<double> candidate_values(draws.columns * depth_);
    std::vector<double> costs(draws.columns * groups);
    Buffer<T> distances(weights_.size() * draws.columns);
    for (size_t centre = 0; centre < centres_.rows; ++centre) {
      const size_t trials = centre == 0 ? 1 : draws.columns;
      const MatrixView<double> candidates{candidate_values.data(), trials, depth_};
      std::partial_sum(running.begin(), running.end(), running.begin());
      for (size_t trial = 0; trial < trials; ++trial) {
        copy_row(pick(running, draws.row(centre)[trial], centre > 0), candidates.row(trial));
      }
      const std::vector<T> points = rounded(candidates);
      for_each_group(trials, [&](size_t first, const Block&) {
        T* out = &distances[first * trials];
        panels_.distances(&packed_[first * depth_], depth_, points.data(), trials, out);
        for (size_t trial = 0; trial < trials; ++trial) {
          costs[trial * groups + first / group_rows] = cost(first, out + trial * group_rows);
        }
      });

      std::vector<double> totals(trials);
      for (size_t trial = 0; trial < trials; ++trial) {
        totals[trial] = std::reduce(&costs[trial * groups], &costs[trial * groups] + groups);
      }
      const auto best = static_cast<size_t>(std::ranges::min_element(totals) - totals.begin());
      std::copy_n(candidates.row(best), depth_, centres_.row(centre));
      std::copy_n(&costs[best * groups], groups, running.begin());
      for (size_t first = 0; first < rows_; first += group_rows) {
        std::copy_n(&distances[first * trials + best * group_rows], group_rows, &nearest_[first]);
      }
    }
  }

  // Lowers a group's distances from a candidate to those from the nearest centre, and sums them.
  double cost(size_t first, T* distances) const {
    const T* nearest = &nearest_[first];
    const double* weights = &weights_[first];
    for (size_t i = 0; i < group_rows; ++i) distances[i] = std::min(distances[i], nearest[i]);
    std::array<double, 8> sums{};
    for (size_t i = 0; i < group_rows; i += sums.size()) {
      for (size_t j = 0; j < sums.size(); ++j) sums[j] += weights[i + j] * distances[i + j];
    }
    return std::reduce(sums.begin(), sums.end());
  }

  void assign() {
    const std::vector<T> points = rounded(centres_);
    PerWorker<Buffer<T>> scratch([&] { return Buffer<T>(centres_.rows * group_rows); });
    for_each_group(centres_.rows, [&](size_t first, const Block& block) {
      T* distances = scratch[block].data();
      panels_.distances(&packed_[first * depth_], depth_, points.data(), centres_.rows, distances);
      changed_[first / group_rows] =
          panels_.nearest(distances, centres_.rows, &nearest_[first], &labels_[first]);
    });
  }

  // Late in the run few rows move, so only those update the sums.
  void refine(size_t max_iterations) {
    std::vector<int32_t> previous(rows_, nowhere);
    std::vector<double> sums(centres_.rows * depth_);
    std::vector<double> masses(centres_.rows);
    std::vector<double> members(centres_.rows);  // exact, so that an empty cluster is recognised
    const auto add = [&](size_t row, size_t centre, double sign) {
      const double weight = sign * weights_[row];
      double* sum = &sums[centre * depth_];
      std::visit(
          [&](const auto& view) {
            const auto* values = view.row(row);
            for (size_t j = 0; j < depth_; ++j) sum[j] += weight * (values[j] - origin_[j]);
          },
          samples_);
      masses[centre] += weight;
      members[centre] += weight != 0 ? sign : 0;
    };
    for (size_t iteration = 0; iteration < max_iterations; ++iteration) {
      assign();
      size_t moved = 0;
      for (size_t group = 0; group < changed_.size(); ++group) {
        for (uint64_t bits = changed_[group]; bits != 0; bits &= bits - 1) {
          const size_t row = group * group_rows + std::countr_zero(bits);
          if (row >= rows_) break;
          if (previous[row] != nowhere) add(row, static_cast<size_t>(previous[row]), -1);
          add(row, static_cast<size_t>(labels_[row]), 1);
          previous[row] = labels_[row];
          ++moved;
        }
      }
      for (size_t centre = 0; centre < centres_.rows; ++centre) {
        if (members[centre] == 0 || masses[centre] <= 0) continue;
        for (size_t j = 0; j < depth_; ++j) {
          centres_.row(centre)[j] = origin_[j] + sums[centre * depth_ + j] / masses[centre];
        }
      }
      if (moved <= rows_ / rows_per_change) break;
    }
  }

  const PanelKernels<T>& panels_;
  Samples samples_;
  MatrixView<double> centres_;
  size_t rows_;
  size_t depth_;
  std::vector<double> weights_;  // these three are padded to whole groups
  std::vector<T> nearest_;       // squared distance to the nearest centre
  std::vector<int32_t> labels_;
  std::vector<uint64_t> changed_;  // for each group, the rows that the last step moved
  Buffer<T> packed_;
  std::vector<double> origin_;
};

}  // namespace

void kmeans(const Samples& samples, std::span<const double> row_weights,
            MatrixView<const double> draws, size_t max_iterations, MatrixView<double> centres) {
  const Kernels& kernels = active_kernels();
  const auto run = [&](const auto& panels) {
    return KMeans(kernels, panels, samples, row_weights, centres).run(draws, max_iterations);
  };
  if (!run(kernels.mixture.float_panels)) run(kernels.mixture.double_panels);
}

}  // namespace fastdigits
