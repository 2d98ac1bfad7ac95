#include "mixture/components.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "mixture/plain_rows.hpp"

namespace fastdigits {

Components::Components(const Mixture& mixture, double tolerance)
    : count(mixture.means.rows),
      features(mixture.means.columns),
      stride(plain_stride(kernels, features)),
      screened(tolerance > 0 && count > 1),
      means(count * stride, 0.0),
      scales(count * stride, 0.0),
      constants(count) {
  std::vector<double> log_peaks(count);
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
    constants[k] = log_peaks[k] + std::log(mixture.weights[k]);
  }
  if (screened) prepare_screen(log_peaks, tolerance);
}

// Let u = 2^-24, and let t be a row's gaps from a mean and m the mean's from the origin, both in
// deviations. Rounding moves t by at most 4u (|t| + |m|), and the sum of its squares by a factor of
// (1 + u)^features. As 2ab <= a^2 / 1024 + 1024 b^2, the true |t|^2 is within a factor `growth` of
// the rough one, give or take 2048 (4u |m|)^2.
void Components::prepare_screen(std::span<const double> log_peaks, double tolerance) {
  constexpr double u = 0x1p-24;
  const double growth = std::exp(0x1p-9 + 2 * u * static_cast<double>(features));
  slope = static_cast<float>(growth / 2);

  // Weighting the means by their precisions makes the sum of all |m|^2 least.
  origin.resize(features);
  std::vector<double> precisions(features);
  for (size_t k = 0; k < count; ++k) {
    for (size_t j = 0; j < features; ++j) {
      const double precision = scales[k * stride + j] * scales[k * stride + j];
      origin[j] += precision * means[k * stride + j];
      precisions[j] += precision;
    }
  }
  for (size_t j = 0; j < features; ++j) origin[j] /= precisions[j];

  terms.resize(2 * count * features);
  bounds.resize(count);
  for (size_t k = 0; k < count; ++k) {
    double squared_offset = 0;
    for (size_t j = 0; j < features; ++j) {
      const double scale = scales[k * stride + j];
      const double offset = (origin[j] - means[k * stride + j]) * scale;
      terms[2 * (k * features + j)] = static_cast<float>(scale);
      terms[2 * (k * features + j) + 1] = static_cast<float>(offset);
      squared_offset += offset * offset;
    }
    // The other terms cover the rounding of the bounds themselves.
    const double slack =
        growth * 1024 * (4 * u) * (4 * u) * squared_offset + 8 * u * std::abs(log_peaks[k]) + 1e-3;
    bounds[k] = {static_cast<float>(constants[k] - slack),
                 static_cast<float>(log_peaks[k] + slack - std::log(tolerance))};
  }
}

}  // namespace fastdigits
