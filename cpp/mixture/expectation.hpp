// The E-step for one block of rows, which stays in cache from start to finish.
//
// Few components matter to any one row. A screen rules the others out, and only the (component,
// row) pairs that are left are evaluated, from differences in float64.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "base/buffer.hpp"
#include "mixture/screen.hpp"

namespace fastdigits {

class Expectation {
 public:
  static constexpr size_t block_rows = 8 * group_rows;

  // With no screen, every pair is evaluated.
  Expectation(const Components& components, const Screen* screen, const Samples& samples);

  // Lists the pairs, with log(weight * density) as the value of each.
  void evaluate(size_t first, size_t count);

  // Turns the values into responsibilities.
  void normalise();

  // Adds the block's share to each component's count, and to its first and second moments about its
  // origin; those are padded as the means are. Returns the entropy of the responsibilities.
  double add_moments(size_t first, size_t count, const double* row_weights, const double* origins,
                     double* counts, double* moments);

  // Calls body(component, row, value) for each pair, in order of component.
  template <class Body>
  void for_each_pair(const Body& body) const {
    for (size_t k = 0; k < components_.count; ++k) {
      for (size_t i = starts_[k]; i < starts_[k + 1]; ++i) body(k, pair_rows_[i], pair_values_[i]);
    }
  }

  // Of a row of the block, after `normalise`.
  double log_likelihood(size_t row) const { return tops_[row] + std::log(sums_[row]); }

 private:
  using GroupMasks = std::array<uint64_t, block_rows / group_rows>;

  size_t groups() const { return divide_up(count_, group_rows); }
  void screen_block(size_t first, size_t count);
  void find_lone_rows();
  void list_pairs();
  void evaluate_pairs();
  void exponentiate();

  // The pairs of one component, up to `end`.
  template <class In>
  ListedRows<In> pairs_of(size_t component, size_t end, MatrixView<const In> block) const {
    return {block.data, block.columns, pair_rows_.data() + starts_[component],
            end - starts_[component]};
  }

  const Components& components_;
  const Screen* screen_;
  Samples samples_;
  size_t capacity_;
  size_t count_ = 0;
  Samples block_;
  Buffer<std::byte> last_rows_;
  Buffer<float> scratch_;
  Buffer<uint64_t> masks_;  // for each group and component
  GroupMasks evaluated_{};
  GroupMasks lone_{};
  std::vector<size_t> starts_;       // of each component's pairs
  std::vector<size_t> lone_starts_;  // its lone pairs come last
  Buffer<uint32_t> pair_rows_;
  Buffer<double> pair_values_;
  Buffer<double> pair_logs_;
  Buffer<double> tops_;  // for each row: the largest log(weight * density)
  Buffer<double> sums_;  // and the sum of weight * density, as a multiple of that largest
};

}  // namespace fastdigits
