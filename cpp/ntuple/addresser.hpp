// Reads samples through the tuples.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/buffer.hpp"
#include "kernels/kernels.hpp"
#include "ntuple/ntuple.hpp"

namespace fastdigits::ntuple {

template <class T>
class Addresser {
 public:
  Addresser(MatrixView<const T> samples, const Tuples& tuples, const NTupleKernels& kernels)
      : samples_(samples),
        tuple_size_(tuples.features.columns),
        bits_(tuples.features.rows * tuple_size_),
        kernels_(kernels.addressing<T>()) {
    for (size_t i = 0; i < bits_.size(); ++i) {
      bits_[i] =
          narrowed(static_cast<uint32_t>(tuples.features.data[i]), tuples.thresholds.data[i]);
    }
  }

  // Elements in one transposed batch: the features, then a column of ones.
  size_t batch_size() const { return (samples_.columns + 1) * tuple_batch; }

  // Transposes the samples row_at(0) to row_at(count - 1). Spare lanes repeat the last.
  template <class RowAt>
  void load(const RowAt& row_at, size_t count, T* batch) const {
    std::array<const T*, tuple_batch> rows{};
    for (size_t lane = 0; lane < tuple_batch; ++lane) {
      rows[lane] = samples_.row(row_at(std::min(lane, count - 1)));
    }
    kernels_.to_columns(rows.data(), samples_.columns, batch);
    std::fill_n(batch + samples_.columns * tuple_batch, tuple_batch, T{1});
  }

  // Fills addresses[tuple - first][lane] for `count` tuples.
  void address(const T* batch, size_t first, size_t count, uint32_t* addresses) const {
    kernels_.address(batch, bits_.data() + first * tuple_size_, count, tuple_size_, addresses);
  }

 private:
  // Rounds the threshold down to a T, which leaves every comparison with a T as it was.
  TupleBit<T> narrowed(uint32_t feature, double threshold) const {
    using Limits = std::numeric_limits<T>;
    if (!(threshold >= Limits::lowest())) return {static_cast<uint32_t>(samples_.columns), T{0}};
    auto value = static_cast<T>(std::min<double>(threshold, Limits::max()));
    if constexpr (std::is_same_v<T, float>) {
      if (value > threshold) value = std::nextafter(value, Limits::lowest());
    }
    return {feature, value};
  }

  MatrixView<const T> samples_;
  size_t tuple_size_;
  Buffer<TupleBit<T>> bits_;
  const AddressKernels<T>& kernels_;
};

}  // namespace fastdigits::ntuple
