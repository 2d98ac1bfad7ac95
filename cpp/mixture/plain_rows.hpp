// Samples of any element type, widened to the plain rows that kernels/mixture.hpp describes.
#pragma once

#include "base/buffer.hpp"
#include "base/matrix.hpp"
#include "kernels/kernels.hpp"

namespace fastdigits {

inline size_t plain_stride(const Kernels& kernels, size_t features) {
  return round_up(features, kernels.dense_double.lanes);
}

class PlainRows {
 public:
  PlainRows(const Kernels& kernels, size_t capacity, size_t features)
      : dense_(kernels.dense_double),
        stride_(plain_stride(kernels, features)),
        zeros_(features, 0.0),
        values_(capacity * stride_, 0.0) {}

  void load(const Samples& samples, size_t first, size_t count) {
    std::visit(
        [&]<class T>(const MatrixView<const T>& view) {
          dense_.centre_rows<T>()(view.row(first), count, view.columns, view.columns, zeros_.data(),
                                  values_.data(), stride_);
        },
        samples);
  }

  const double* row(size_t index) const { return values_.data() + index * stride_; }
  size_t stride() const { return stride_; }

 private:
  const DenseKernels<double>& dense_;
  size_t stride_;
  Buffer<double> zeros_;
  Buffer<double> values_;
};

}  // namespace fastdigits
