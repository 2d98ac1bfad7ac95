// The E-step for one block of rows, which stays in cache from start to finish.
//
// Few components matter to any one row. A dense float32 pass rules the others out, with a bound on
// its rounding, and only the (component, row) pairs that are left are evaluated, in float64.
#pragma once

#include <span>
#include <vector>

#include "base/buffer.hpp"
#include "mixture/components.hpp"
#include "mixture/plain_rows.hpp"

namespace fastdigits {

class Expectation {
 public:
  static constexpr size_t block_rows = 4 * group_rows;

  // `capacity` is the most rows that a block will have.
  Expectation(const Components& components, size_t capacity);

  // Lists the pairs, with log(weight * density) as the value of each.
  void evaluate(const Samples& samples, size_t first, size_t count);

  // Turns the values into responsibilities, times each row's weight if weights are given.
  void normalise(const double* row_weights);

  // The pairs of one component.
  ListedRows rows(size_t component) const {
    return {plain_.row(0), plain_.stride(), pair_rows_.data() + starts_[component],
            starts_[component + 1] - starts_[component]};
  }
  const double* values(size_t component) const { return pair_values_.data() + starts_[component]; }

  // Calls body(component, row, value) for each pair, in order of component.
  template <class Body>
  void for_each_pair(const Body& body) const {
    for (size_t k = 0; k < components_.count; ++k) {
      for (size_t i = starts_[k]; i < starts_[k + 1]; ++i) body(k, pair_rows_[i], pair_values_[i]);
    }
  }

  // Of a row of the block, after `normalise`.
  double log_likelihood(size_t row) const { return log_likelihoods_[row]; }

 private:
  void screen();
  void list_pairs();

  const Components& components_;
  size_t count_ = 0;
  PlainRows plain_;
  Buffer<float> group_;
  Buffer<float> rough_;
  Buffer<uint64_t> masks_;  // for each group and component
  std::vector<size_t> starts_;
  Buffer<uint32_t> pair_rows_;
  Buffer<double> pair_values_;
  Buffer<double> log_likelihoods_;
  Buffer<double> factors_;
};

}  // namespace fastdigits
