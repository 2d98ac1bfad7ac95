// A diagonal Gaussian mixture, in the form in which the kernels evaluate it.
#pragma once

#include <span>
#include <vector>

#include "base/buffer.hpp"
#include "base/matrix.hpp"
#include "kernels/kernels.hpp"

namespace fastdigits {

struct Mixture {
  std::span<const double> weights;
  MatrixView<const double> means;
  MatrixView<const double> variances;
};

struct Components {
  // A component is left out of a row where its density is under `tolerance` times the largest
  // weight * density. Summed over rows, it then loses at most that fraction of the mass that its
  // weight leads one to expect, however small the weight is. With 0, nothing is left out.
  Components(const Mixture& mixture, double tolerance);

  const Kernels& kernels = active_kernels();
  Mixture mixture;
  size_t count;
  size_t features;
  size_t stride;  // the features, padded with zeros to whole vectors
  double log_tolerance;

  Buffer<double> means;
  Buffer<double> scales;  // 1 / deviation
  std::vector<double> log_weights;
  std::vector<double> log_peaks;  // log(density) at each mean

  size_t padded_count() const { return round_up(count, kernels.dense_float.lanes); }
  const double* mean(size_t component) const { return &means[component * stride]; }
  const double* scale(size_t component) const { return &scales[component * stride]; }
  double log_joint_at_mean(size_t component) const {
    return log_peaks[component] + log_weights[component];
  }
};

}  // namespace fastdigits
