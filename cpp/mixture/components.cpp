#include "mixture/components.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace fastdigits {

Components::Components(const Mixture& mixture, double tolerance)
    : mixture(mixture),
      count(mixture.means.rows),
      features(mixture.means.columns),
      stride(round_up(features, kernels.dense_double.lanes)),
      log_tolerance(std::log(tolerance)),
      means(count * stride, 0.0),
      scales(count * stride, 0.0),
      log_weights(count),
      log_peaks(count) {
  for (size_t k = 0; k < count; ++k) {
    const double* variances = mixture.variances.row(k);
    double* scale = &scales[k * stride];
    std::copy_n(mixture.means.row(k), features, &means[k * stride]);
    for (size_t j = 0; j < features; ++j) scale[j] = 1 / std::sqrt(variances[j]);
    log_peaks[k] = -0.5 * static_cast<double>(features) * std::log(2 * std::numbers::pi);
    // A product takes one logarithm for many scales, each of which is within 1e-162 to 1e162.
    double product = 1;
    for (size_t j = 0; j < features; ++j) {
      product *= scale[j];
      if (product < 1e-100 || product > 1e100 || j + 1 == features) {
        log_peaks[k] += std::log(product);
        product = 1;
      }
    }
    log_weights[k] = std::log(mixture.weights[k]);
  }
}

}  // namespace fastdigits
