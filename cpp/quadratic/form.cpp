#include "quadratic/form.hpp"

#include <cstring>
#include <numeric>

#include "kernels/kernels.hpp"

namespace fastdigits {

QuadraticForm::QuadraticForm(MatrixView<const float> rows)
    : kernels_(active_kernels().dense<float>()),
      rows_(rows),
      width_(rows.columns),
      strips_(strip_offset(width_), 0),
      batch_(batch_rows * width_),
      scaled_(batch_rows * width_) {}

void QuadraticForm::start_batch(std::span<const size_t> batch) {
  count_ = batch.size();
  added_ = 0;
  for (size_t i = 0; i < count_; ++i) std::copy_n(rows_.row(batch[i]), width_, &batch_[i * width_]);
  evaluate();
}

void QuadraticForm::evaluate() {
  alignas(64) float sums[batch_rows][quadratic_step];
  alignas(64) float totals[batch_rows][quadratic_step] = {};
  for (size_t first = 0; first < width_; first += quadratic_step) {
    kernels_.multiply({.rows = count_,
                       .columns = quadratic_step,
                       .depth = first + quadratic_step,
                       .left = batch_.data(),
                       .left_stride = width_,
                       .right = &strips_[strip_offset(first)],
                       .right_stride = quadratic_step,
                       .out = sums[0],
                       .out_stride = quadratic_step});
    for (size_t i = 0; i < count_; ++i) {
      const float* x = &batch_[i * width_ + first];
#pragma omp simd
      for (size_t j = 0; j < quadratic_step; ++j) totals[i][j] += sums[i][j] * x[j];
    }
  }
  for (size_t i = 0; i < count_; ++i)
    values_[i] = std::reduce(std::begin(totals[i]), std::end(totals[i]));
}

void QuadraticForm::add(size_t index, float weight) {
  const float* x = &batch_[index * width_];
  const size_t later = count_ - index - 1;
  std::array<float, batch_rows> products{};
  kernels_.multiply_rows({x + width_, later, x, 1, width_, products.data(), 1});
  for (size_t i = 0; i < later; ++i) values_[index + 1 + i] += weight * products[i] * products[i];
  std::transform(x, x + width_, &scaled_[added_ * width_], [=](float v) { return 2 * weight * v; });
  std::memmove(&batch_[added_++ * width_], x, width_ * sizeof(float));
}

void QuadraticForm::finish_batch() {
  for (size_t first = 0; added_ > 0 && first < width_; first += quadratic_step) {
    const auto add_to_strip = [&](size_t first_row, size_t rows) {
      kernels_.multiply({.rows = rows,
                         .columns = quadratic_step,
                         .depth = added_,
                         .left = &batch_[first_row],
                         .left_stride = 1,
                         .left_step = width_,
                         .right = &scaled_[first],
                         .right_stride = width_,
                         .out = &strips_[strip_offset(first) + first_row * quadratic_step],
                         .out_stride = quadratic_step,
                         .accumulate = true});
    };
    add_to_strip(0, first);
    for (size_t i = 0; i < added_; ++i) {
      for (float& value : std::span(&scaled_[i * width_ + first], quadratic_step)) value /= 2;
    }
    add_to_strip(first, quadratic_step);
  }
}

void QuadraticForm::write(float* coefficients) const {
  for (size_t i = 0; i < width_; ++i) {
    const float* column = &strips_[strip_offset(i) + i % quadratic_step];
    for (size_t j = 0; j <= i; ++j) {
      const bool has_mirror = j < i && j / quadratic_step == i / quadratic_step;
      *coefficients++ = column[j * quadratic_step] * (has_mirror ? 2.0F : 1.0F);
    }
  }
}

}  // namespace fastdigits
