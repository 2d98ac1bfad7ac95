// A metric, and the kernels that serve it.
#pragma once

#include <cmath>

#include "base/matrix.hpp"
#include "kernels/kernels.hpp"

namespace fastdigits {

enum class Metric : uint8_t { l2, l1, cosine };

// Cosine distance is half the squared L2 distance between unit rows, so only two norms exist.
struct Space {
  Metric metric;
  const Kernels* kernels;

  bool is_l1() const { return metric == Metric::l1; }
  bool is_cosine() const { return metric == Metric::cosine; }

  // Kernels sum in the norm's own power; these convert a length to it and back.
  double power(double length) const { return is_l1() ? std::abs(length) : length * length; }
  double root(double sum) const { return is_l1() ? sum : std::sqrt(sum); }

  // The length of the difference between two rows at this distance.
  double length_of(double distance) const {
    return is_cosine() ? std::sqrt(2 * distance) : distance;
  }

  const ScanKernels& scan() const { return is_l1() ? kernels->scan_l1 : kernels->scan_l2; }

  template <class T>
  const typename RowKernels<T>::InMetric& rows() const {
    return is_l1() ? kernels->rows<T>().l1 : kernels->rows<T>().l2;
  }
};

}  // namespace fastdigits
