#include "mixture/expectation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "base/parallel.hpp"

namespace fastdigits {

Expectation::Expectation(const Components& components, size_t capacity)
    : components_(components),
      plain_(components.kernels, capacity, components.features),
      group_(group_rows * components.features),
      rough_(group_rows * components.count),
      masks_(divide_up(capacity, group_rows) * components.count, ~uint64_t{0}),
      starts_(components.count + 1),
      pair_rows_(capacity * components.count),
      pair_values_(round_up(capacity * components.count, components.kernels.dense_double.lanes)),
      log_likelihoods_(capacity),
      factors_(capacity) {}

void Expectation::evaluate(const Samples& samples, size_t first, size_t count) {
  const Components& c = components_;
  count_ = count;
  plain_.load(samples, first, count);
  if (c.screened) screen();
  list_pairs();
  for (size_t k = 0; k < c.count; ++k) {
    c.kernels.mixture.log_joint(rows(k), &c.means[k * c.stride], &c.scales[k * c.stride],
                                c.constants[k], pair_values_.data() + starts_[k]);
  }
}

void Expectation::screen() {
  const Components& c = components_;
  for (size_t row = 0; row < count_; row += group_rows) {
    checkpoint();
    c.kernels.mixture.float_panels.pack(plain_.row(row), std::min(group_rows, count_ - row),
                                        c.features, c.stride, c.origin.data(), group_.data());
    c.kernels.mixture.shortlist(c.screen(), group_.data(), rough_.data(),
                                &masks_[row / group_rows * c.count]);
  }
}

void Expectation::list_pairs() {
  size_t pairs = 0;
  for (size_t k = 0; k < components_.count; ++k) {
    for (size_t row = 0; row < count_; row += group_rows) {
      uint64_t mask = masks_[row / group_rows * components_.count + k];
      if (count_ - row < group_rows) mask &= (uint64_t{1} << (count_ - row)) - 1;
      for (; mask != 0; mask &= mask - 1) {
        pair_rows_[pairs++] = static_cast<uint32_t>(row + std::countr_zero(mask));
      }
    }
    starts_[k + 1] = pairs;
  }
}

void Expectation::normalise(const double* row_weights) {
  const size_t pairs = starts_.back();
  const uint32_t* rows = pair_rows_.data();
  double* values = pair_values_.data();
  double* tops = log_likelihoods_.data();
  std::fill_n(tops, count_, -std::numeric_limits<double>::infinity());
  for (size_t i = 0; i < pairs; ++i) tops[rows[i]] = std::max(tops[rows[i]], values[i]);
  for (size_t i = 0; i < pairs; ++i) values[i] -= tops[rows[i]];
  std::fill(values + pairs, values + round_up(pairs, components_.kernels.dense_double.lanes), 0.0);
  components_.kernels.mixture.exponentiate(values, pairs);

  factors_.fill(0);
  for (size_t i = 0; i < pairs; ++i) factors_[rows[i]] += values[i];
  for (size_t row = 0; row < count_; ++row) {
    log_likelihoods_[row] += std::log(factors_[row]);
    factors_[row] = (row_weights != nullptr ? row_weights[row] : 1) / factors_[row];
  }
  for (size_t i = 0; i < pairs; ++i) values[i] *= factors_[rows[i]];
}

}  // namespace fastdigits
