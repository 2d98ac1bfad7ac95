// A diagonal Gaussian mixture, in the two forms that the kernels read: float32 for ruling
// components out, and float64 for evaluating those that are left.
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
  // A component may be left out of a row where its density is under `tolerance` times the
  // mixture's. Summed over rows, it then loses at most that fraction of the mass that its weight
  // leads one to expect, however small the weight is. With 0, nothing is left out.
  Components(const Mixture& mixture, double tolerance);

  Screen screen() const { return {count, features, terms.data(), bounds.data(), slope}; }

  const Kernels& kernels = active_kernels();
  size_t count;
  size_t features;
  size_t stride;
  bool screened;

  Buffer<double> means;           // plain rows
  Buffer<double> scales;          // plain rows of 1 / deviation
  std::vector<double> constants;  // log(weight * density) at each mean

  std::vector<double> origin;  // subtracted from everything that is rounded to float32
  std::vector<float> terms;
  std::vector<ComponentBounds> bounds;
  float slope = 0;

 private:
  void prepare_screen(std::span<const double> log_peaks, double tolerance);
};

}  // namespace fastdigits
