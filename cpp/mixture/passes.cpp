#include "mixture/passes.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/parallel.hpp"
#include "mixture/expectation.hpp"

namespace fastdigits {
namespace {

constexpr size_t block_rows = Expectation::block_rows;

// What is left out at this tolerance would be lost in rounding a sum of float64.
constexpr double rounding_tolerance = 1e-17;

PerWorker<Expectation> workspaces(const Components& components, const Samples& samples) {
  const size_t capacity = std::min(block_rows, row_count(samples));
  return PerWorker<Expectation>(
      [&components, capacity] { return Expectation(components, capacity); });
}

}  // namespace

double sum_moments(const Samples& samples, const double* row_weights, const Mixture& mixture,
                   MatrixView<const double> origins, double tolerance, const Moments& moments) {
  const Components c(mixture, tolerance);
  Buffer<double> plain_origins(c.count * c.stride, 0.0);
  for (size_t k = 0; k < c.count; ++k) {
    std::copy_n(origins.row(k), c.features, &plain_origins[k * c.stride]);
  }
  // The totals: each component's first and second moments, then the counts, then the likelihood.
  const size_t counts_at = 2 * c.count * c.stride;
  auto steps = workspaces(c, samples);
  const auto add_block = [&](Block block, std::span<double> totals) {
    const double* weights = row_weights != nullptr ? row_weights + block.first : nullptr;
    Expectation& step = steps[block];
    step.evaluate(samples, block.first, block.count);
    step.normalise(weights);
    for (size_t k = 0; k < c.count; ++k) {
      const ListedRows rows = step.rows(k);
      if (rows.count == 0) continue;
      c.kernels.mixture.add_moments(rows, step.values(k), &plain_origins[k * c.stride],
                                    &totals[2 * k * c.stride], &totals[(2 * k + 1) * c.stride]);
      totals[counts_at + k] += std::reduce(step.values(k), step.values(k) + rows.count);
    }
    double log_likelihood = 0;
    for (size_t row = 0; row < block.count; ++row) {
      log_likelihood += step.log_likelihood(row) * (weights != nullptr ? weights[row] : 1);
    }
    totals.back() += log_likelihood;
  };
  const std::vector<double> totals =
      parallel_sum(row_count(samples), block_rows, counts_at + c.count + 1, add_block);

  for (size_t k = 0; k < c.count; ++k) {
    std::copy_n(&totals[2 * k * c.stride], c.features, moments.first.row(k));
    std::copy_n(&totals[(2 * k + 1) * c.stride], c.features, moments.second.row(k));
    moments.counts[k] = totals[counts_at + k];
  }
  return totals.back();
}

void score_rows(const Samples& samples, const Mixture& mixture, std::span<double> log_likelihoods,
                std::span<int64_t> labels, MatrixView<double> responsibilities) {
  const Components components(mixture, rounding_tolerance);
  auto steps = workspaces(components, samples);
  parallel_for(row_count(samples), block_rows, [&](Block block) {
    Expectation& step = steps[block];
    step.evaluate(samples, block.first, block.count);
    step.normalise(nullptr);
    for (size_t row = 0; row < block.count; ++row) {
      log_likelihoods[block.first + row] = step.log_likelihood(row);
      labels[block.first + row] = 0;
    }
    std::fill(responsibilities.row(block.first), responsibilities.row(block.end()), 0.0);
    std::array<double, block_rows> best{};
    step.for_each_pair([&](size_t component, size_t row, double value) {
      if (responsibilities.columns > 0) responsibilities.row(block.first + row)[component] = value;
      int64_t& label = labels[block.first + row];
      label = value > best[row] ? static_cast<int64_t>(component) : label;
      best[row] = std::max(best[row], value);
    });
  });
}

void log_joint_table(const Samples& samples, const Mixture& mixture, MatrixView<double> table) {
  const Components components(mixture, 0);
  auto steps = workspaces(components, samples);
  parallel_for(row_count(samples), block_rows, [&](Block block) {
    Expectation& step = steps[block];
    step.evaluate(samples, block.first, block.count);
    step.for_each_pair([&](size_t component, size_t row, double value) {
      table.row(block.first + row)[component] = value;
    });
  });
}

}  // namespace fastdigits
