#include "mixture/expectation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/log_sum.hpp"
#include "base/parallel.hpp"

namespace fastdigits {

Expectation::Expectation(const Components& components, const Screen* screen, const Samples& samples)
    : components_(components),
      screen_(screen),
      samples_(samples),
      capacity_(std::min(block_rows, row_count(samples))),
      scratch_(screen != nullptr ? screen->new_scratch() : Buffer<float>()),
      masks_(divide_up(capacity_, group_rows) * components.count, ~uint64_t{0}),
      starts_(components.count + 1),
      lone_starts_(components.count),
      pair_rows_(capacity_ * components.count + 4),
      pair_values_(round_up(capacity_ * components.count, components.kernels.dense_double.lanes)),
      pair_logs_(pair_values_.size()),
      tops_(capacity_),
      sums_(capacity_) {}

void Expectation::evaluate(size_t first, size_t count) {
  screen_block(first, count);
  list_pairs();
  evaluate_pairs();
}

void Expectation::normalise() {
  exponentiate();
  for (size_t i = 0; i < starts_.back(); ++i) pair_values_[i] /= sums_[pair_rows_[i]];
}

double Expectation::add_moments(size_t first, size_t count, const double* row_weights,
                                const double* origins, double* counts, double* moments) {
  const Components& c = components_;
  screen_block(first, count);
  find_lone_rows();
  list_pairs();
  evaluate_pairs();
  exponentiate();

  double entropy = weighted_log_sum({sums_.data(), count}, row_weights);
  double* factors = sums_.data();
  for (size_t row = 0; row < count; ++row)
    factors[row] = (row_weights != nullptr ? row_weights[row] : 1) / factors[row];
  double* values = pair_values_.data();
  for (size_t k = 0; k < c.count; ++k) {
    if (starts_[k] == starts_[k + 1]) continue;
    double mass = 0;
    double logs = 0;
    for (size_t i = starts_[k]; i < starts_[k + 1]; ++i) {
      const double value = values[i] *= factors[pair_rows_[i]];
      mass += value;
      logs += value * pair_logs_[i];
    }
    counts[k] += mass;
    entropy -= logs;
    std::visit(
        [&]<class In>(MatrixView<const In> block) {
          c.kernels.mixture.rows<In>().add_moments(
              pairs_of(k, starts_[k + 1], block), values + starts_[k], origins + k * c.stride,
              moments + 2 * k * c.stride, moments + (2 * k + 1) * c.stride);
        },
        block_);
  }
  return entropy;
}

void Expectation::screen_block(size_t first, size_t count) {
  count_ = count;
  std::visit(
      [&]<class In>(MatrixView<const In> view) {
        MatrixView<const In> block = view.slice(first, count);
        // The kernels read a little past each row, so the end of the samples needs a copy.
        const size_t overrun = components_.stride - view.columns;
        if ((view.rows - first - count) * view.columns < overrun) {
          last_rows_ = Buffer<std::byte>((count * view.columns + overrun) * sizeof(In));
          In* copy = reinterpret_cast<In*>(last_rows_.data());
          std::fill_n(std::copy_n(block.data, count * view.columns, copy), overrun, In{});
          block.data = copy;
        }
        block_ = block;
      },
      samples_);
  for (size_t group = 0; group < groups(); ++group) {
    checkpoint();
    const size_t size = std::min(group_rows, count - group * group_rows);
    if (screen_ != nullptr)
      screen_->apply(first + group * group_rows, size, scratch_,
                     &masks_[group * components_.count]);
    evaluated_[group] = ~uint64_t{0} >> (group_rows - size);
    lone_[group] = 0;
  }
}

// A row that is left with one component belongs to it wholly, whatever its density.
void Expectation::find_lone_rows() {
  for (size_t group = 0; group < groups(); ++group) {
    uint64_t once = 0;
    uint64_t twice = 0;
    for (const uint64_t mask : std::span(&masks_[group * components_.count], components_.count)) {
      twice |= once & mask;
      once |= mask;
    }
    lone_[group] = evaluated_[group] & ~twice;
    evaluated_[group] &= twice;
  }
}

void Expectation::list_pairs() {
  const auto list = [&](size_t component, const GroupMasks& wanted, size_t at) {
    return at + components_.kernels.mixture.list_rows(&masks_[component], components_.count,
                                                      wanted.data(), groups(), &pair_rows_[at]);
  };
  for (size_t k = 0; k < components_.count; ++k) {
    lone_starts_[k] = list(k, evaluated_, starts_[k]);
    starts_[k + 1] = list(k, lone_, lone_starts_[k]);
  }
}

void Expectation::evaluate_pairs() {
  const Components& c = components_;
  double* values = pair_values_.data();
  std::fill_n(values, round_up(starts_.back(), c.kernels.dense_double.lanes), 0.0);
  std::visit(
      [&]<class In>(MatrixView<const In> block) {
        for (size_t k = 0; k < c.count; ++k) {
          c.kernels.mixture.rows<In>().log_joint(pairs_of(k, lone_starts_[k], block), c.mean(k),
                                                 c.scale(k), c.log_joint_at_mean(k),
                                                 values + starts_[k]);
        }
      },
      block_);
}

// Measures each value from the largest of its row.
void Expectation::exponentiate() {
  constexpr double left_out = -1e4;  // exponentiates to 0
  const size_t pairs = starts_.back();
  const uint32_t* rows = pair_rows_.data();
  double* values = pair_values_.data();
  double* tops = tops_.data();
  std::fill_n(tops, count_, -std::numeric_limits<double>::infinity());
  for (size_t i = 0; i < pairs; ++i) tops[rows[i]] = std::max(tops[rows[i]], values[i]);
  for (size_t k = 0; k < components_.count; ++k) {
    // Leaving out all that a screen might have makes a row's result the same in any batch.
    const double least = std::max(components_.log_weights[k] + components_.log_tolerance, left_out);
    for (size_t i = starts_[k], end = starts_[k + 1]; i < end; ++i) {
      const double share = values[i] - tops[rows[i]];
      values[i] = share < least ? left_out : share;
    }
  }
  std::copy_n(values, pairs, pair_logs_.data());
  components_.kernels.dense_double.exponentiate(values, pairs);
  sums_.fill(0);
  for (size_t i = 0; i < pairs; ++i) sums_[rows[i]] += values[i];
}

}  // namespace fastdigits
