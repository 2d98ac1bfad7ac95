// (row - centre) * weights^T + bias. A row's result depends on no other row.
#pragma once

#include <span>

#include "base/buffer.hpp"
#include "base/matrix.hpp"
#include "kernels/dense.hpp"

namespace fastdigits {

struct Affine {
  std::span<const double> centre;
  MatrixView<const double> weights;  // one row for each output
  std::span<const double> bias;
};

// An affine map in precision T, laid out for DenseKernels::multiply_rows. Rows of samples gain a 1
// after their last value, and rows of weights gain the bias; both are then padded with zeros.
template <class T>
class PackedAffine {
 public:
  explicit PackedAffine(const Affine& map);

  const DenseKernels<T>& kernels() const { return kernels_; }
  size_t width() const { return width_; }
  const T* weights() const { return weights_.data(); }

  // As many rows as stay in the second-level cache, in whole register tiles.
  size_t block_rows() const;

  // Room for `rows` rows, and filling it with some of the samples, centred.
  Buffer<T> new_block(size_t rows) const;
  void load(const Samples& samples, size_t first, size_t count, T* block) const;

 private:
  const DenseKernels<T>& kernels_;
  size_t width_;
  Buffer<T> centre_;
  Buffer<T> weights_;
};

template <class T>
void apply_affine(const Samples& samples, const Affine& map, MatrixView<T> out);

}  // namespace fastdigits
