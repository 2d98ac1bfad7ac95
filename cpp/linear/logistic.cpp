#include "linear/logistic.hpp"

#include <algorithm>

#include "base/log_sum.hpp"
#include "base/parallel.hpp"

namespace fastdigits {
namespace {

// One worker's scratch space, and the steps that it takes on each block of rows.
template <class T>
class BlockLoss {
 public:
  BlockLoss(const PackedAffine<T>& map, size_t outputs, size_t rows)
      : map_(map),
        outputs_(outputs),
        stride_(outputs == 1 ? 1 : round_up(outputs, map.kernels().lanes)),
        rows_(map.new_block(rows)),
        scores_(rows * stride_, 0),
        by_row_(round_up(rows, map.kernels().lanes), 0),
        normalisers_(rows),
        gradient_(outputs * map.width()) {}

  const Buffer<T>& gradient() const { return gradient_; }

  // Returns the block's loss. Its gradient replaces gradient(), or is added to it.
  double add(const Samples& samples, size_t first, std::span<const int32_t> labels,
             const double* weights, bool accumulate) {
    const DenseKernels<T>& kernels = map_.kernels();
    const size_t count = labels.size();
    const size_t width = map_.width();
    map_.load(samples, first, count, rows_.data());
    kernels.multiply_rows(
        {rows_.data(), count, map_.weights(), outputs_, width, scores_.data(), stride_});
    const double loss =
        outputs_ == 1 ? binary_residuals(labels, weights) : softmax_residuals(labels, weights);
    kernels.multiply({.rows = outputs_,
                      .columns = width,
                      .depth = count,
                      .left = scores_.data(),
                      .left_stride = 1,
                      .left_step = stride_,
                      .right = rows_.data(),
                      .right_stride = width,
                      .out = gradient_.data(),
                      .out_stride = width,
                      .accumulate = accumulate});
    return loss;
  }

 private:
  // Both turn the scores into residuals, and return the loss.
  double binary_residuals(std::span<const int32_t> labels, const double* weights) {
    T* const odds = by_row_.data();  // of the less likely class
    for (size_t row = 0; row < labels.size(); ++row) odds[row] = -std::abs(scores_[row]);
    map_.kernels().exponentiate(odds, labels.size());

    double loss = 0;
    for (size_t row = 0; row < labels.size(); ++row) {
      const double weight = weights != nullptr ? weights[row] : 1;
      const T sign = static_cast<T>(1 - 2 * labels[row]);
      const T towards_wrong = sign * scores_[row];
      const T is_wrong = static_cast<T>(towards_wrong > 0);
      loss += weight * std::max<T>(towards_wrong, 0);
      normalisers_[row] = 1.0 + odds[row];
      scores_[row] =
          sign * static_cast<T>(weight * std::max(odds[row], is_wrong) / normalisers_[row]);
    }
    return loss + weighted_log_sum({normalisers_.data(), labels.size()}, weights);
  }

  double softmax_residuals(std::span<const int32_t> labels, const double* weights) {
    T* const true_scores = by_row_.data();
    for (size_t row = 0; row < labels.size(); ++row)
      true_scores[row] = scores_[row * stride_ + labels[row]];
    map_.kernels().softmax(scores_.data(), labels.size(), outputs_, stride_, normalisers_.data());

    double loss = 0;
    for (size_t row = 0; row < labels.size(); ++row) {
      T* residuals = &scores_[row * stride_];
      const double weight = weights != nullptr ? weights[row] : 1;
      loss += weight * (normalisers_[row] - true_scores[row]);
      // Summing the wrong classes keeps the digits that probability - 1 would cancel.
      T wrong = 0;
      const auto label = static_cast<size_t>(labels[row]);
      for (size_t i = 0; i < outputs_; ++i) {
        residuals[i] *= static_cast<T>(weight);
        wrong += residuals[i] * static_cast<T>(i != label);
      }
      residuals[label] = -wrong;
    }
    return loss;
  }

  const PackedAffine<T>& map_;
  size_t outputs_;
  size_t stride_;
  Buffer<T> rows_;
  Buffer<T> scores_;
  Buffer<T> by_row_;
  Buffer<double> normalisers_;
  Buffer<T> gradient_;
};

}  // namespace

template <class T>
double logistic_loss(const Samples& samples, std::span<const int32_t> labels, RowWeights weights,
                     const Affine& map, MatrixView<double> gradient) {
  const PackedAffine<T> packed(map);
  const size_t block_rows = std::min(packed.block_rows(), labels.size());
  // A task's gradient is summed in T, and then added to the totals in double precision.
  const size_t task_rows = 8 * block_rows;
  const size_t loss_index = gradient.rows * gradient.columns;
  PerWorker<BlockLoss<T>> workers([&] { return BlockLoss<T>(packed, gradient.rows, block_rows); });

  const std::vector<double> totals = parallel_sum(
      labels.size(), task_rows, loss_index + 1, [&](Block task, std::span<double> sums) {
        BlockLoss<T>& worker = workers[task];
        for (size_t first = task.first; first < task.end(); first += block_rows) {
          const auto some = labels.subspan(first, std::min(block_rows, task.end() - first));
          sums[loss_index] +=
              worker.add(samples, first, some, weights.empty() ? nullptr : &weights[first],
                         first > task.first);
        }
        for (size_t output = 0; output < gradient.rows; ++output) {
          const T* share = &worker.gradient()[output * packed.width()];
          double* sum = &sums[output * gradient.columns];
          for (size_t i = 0; i < gradient.columns; ++i) sum[i] += share[i];
        }
      });
  std::copy_n(totals.begin(), loss_index, gradient.data);
  return totals[loss_index];
}

template double logistic_loss<float>(const Samples&, std::span<const int32_t>, RowWeights,
                                     const Affine&, MatrixView<double>);
template double logistic_loss<double>(const Samples&, std::span<const int32_t>, RowWeights,
                                      const Affine&, MatrixView<double>);

}  // namespace fastdigits
