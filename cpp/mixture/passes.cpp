#include "mixture/passes.hpp"

#include <algorithm>
#include <array>

#include "base/parallel.hpp"
#include "mixture/expectation.hpp"

namespace fastdigits {
namespace {

constexpr size_t block_rows = Expectation::block_rows;

// What is left out at this tolerance would be lost in rounding a sum of float64.
constexpr double rounding_tolerance = 1e-17;

// An Expectation for each worker, and the screen that they share.
class Steps {
 public:
  Steps(const Components& components, const Samples& samples)
      : screen_(choose_screen(components, samples)),
        steps_([&] { return Expectation(components, screen_.get(), samples); }) {}

  Expectation& operator[](const Block& block) { return steps_[block]; }

 private:
  ScreenPointer screen_;
  PerWorker<Expectation> steps_;
};

// With the entropy of the responsibilities, this makes up the log-likelihood.
double expected_log_joint(const Components& c, MatrixView<const double> origins,
                          const Moments& moments) {
  double total = 0;
  for (size_t k = 0; k < c.count; ++k) {
    const double count = moments.counts[k];
    if (count == 0) continue;
    double squares = 0;
    for (size_t j = 0; j < c.features; ++j) {
      const double shift = origins.row(k)[j] - c.mean(k)[j];
      const double about_mean =
          moments.second.row(k)[j] + shift * (2 * moments.first.row(k)[j] + shift * count);
      squares += about_mean * c.scale(k)[j] * c.scale(k)[j];
    }
    total += count * c.log_joint_at_mean(k) - squares / 2;
  }
  return total;
}

}  // namespace

double sum_moments(const Samples& samples, const double* row_weights, const Mixture& mixture,
                   MatrixView<const double> origins, double tolerance, const Moments& moments) {
  const Components c(mixture, tolerance);
  Buffer<double> padded_origins(c.count * c.stride, 0.0);
  for (size_t k = 0; k < c.count; ++k) {
    std::copy_n(origins.row(k), c.features, &padded_origins[k * c.stride]);
  }
  // The totals: each component's first and second moments, then the counts, then the entropy.
  const size_t counts_at = 2 * c.count * c.stride;
  Steps steps(c, samples);
  const auto add_block = [&](Block block, std::span<double> totals) {
    const double* weights = row_weights != nullptr ? row_weights + block.first : nullptr;
    totals.back() +=
        steps[block].add_moments(block.first, block.count, weights, padded_origins.data(),
                                 &totals[counts_at], totals.data());
  };
  const std::vector<double> totals =
      parallel_sum(row_count(samples), block_rows, counts_at + c.count + 1, add_block);

  for (size_t k = 0; k < c.count; ++k) {
    std::copy_n(&totals[2 * k * c.stride], c.features, moments.first.row(k));
    std::copy_n(&totals[(2 * k + 1) * c.stride], c.features, moments.second.row(k));
    moments.counts[k] = totals[counts_at + k];
  }
  return expected_log_joint(c, origins, moments) + totals.back();
}

void score_rows(const Samples& samples, const Mixture& mixture, std::span<double> log_likelihoods,
                std::span<int64_t> labels, MatrixView<double> responsibilities) {
  const Components components(mixture, rounding_tolerance);
  Steps steps(components, samples);
  parallel_for(row_count(samples), block_rows, [&](Block block) {
    Expectation& step = steps[block];
    step.evaluate(block.first, block.count);
    step.normalise();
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
  Steps steps(components, samples);
  parallel_for(row_count(samples), block_rows, [&](Block block) {
    steps[block].evaluate(block.first, block.count);
    steps[block].for_each_pair([&](size_t component, size_t row, double value) {
      table.row(block.first + row)[component] = value;
    });
  });
}

}  // namespace fastdigits
