// A symmetric matrix S that is evaluated at rows x, and grows by their outer products.
//
// S outgrows the first-level cache, so rows come in batches, and each batch reads it only once.
#pragma once

#include <array>

#include "base/buffer.hpp"
#include "kernels/dense.hpp"
#include "quadratic/quadratic.hpp"

namespace fastdigits {

class QuadraticForm {
 public:
  static constexpr size_t batch_rows = 36;

  // Starts from zero. The rows' length is a multiple of quadratic_step.
  explicit QuadraticForm(MatrixView<const float> rows);

  // Takes up to batch_rows of the rows. The next two methods number them from 0.
  void start_batch(std::span<const size_t> batch);

  // x^T S x
  float value(size_t index) const { return values_[index]; }

  // S += weight * x x^T. Only the values of later rows follow.
  void add(size_t index, float weight);

  void finish_batch();

  // In the order that quadratic.hpp gives.
  void write(float* coefficients) const;

 private:
  void evaluate();

  // The upper triangle is held as strips of quadratic_step columns, each down to the foot of its
  // block on the diagonal. The blocks above that are doubled, to stand for their mirror images too.
  static size_t strip_offset(size_t column) {
    return triangle_size(column / quadratic_step) * quadratic_step * quadratic_step;
  }

  const DenseKernels<float>& kernels_;
  MatrixView<const float> rows_;
  size_t width_;
  Buffer<float> strips_;
  Buffer<float> batch_;
  Buffer<float> scaled_;  // the added rows, times twice their weights
  std::array<float, batch_rows> values_{};
  size_t count_ = 0;
  size_t added_ = 0;  // these rows have moved to the front of the batch
};

}  // namespace fastdigits
