#include "linear/affine.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "kernels/kernels.hpp"

namespace fastdigits {

template <class T>
PackedAffine<T>::PackedAffine(const Affine& map)
    : kernels_(active_kernels().dense<T>()),
      width_(round_up(map.centre.size() + 1, kernels_.lanes)),
      centre_(map.centre.size()),
      weights_(map.weights.rows * width_, 0) {
  const size_t features = map.centre.size();
  const size_t outputs = map.weights.rows;
  Buffer<T> rounding(width_, 0);
  kernels_.centre_doubles(map.weights.data, outputs, features, features, rounding.data(),
                          weights_.data(), width_);

  // A large centre loses more in rounding than the samples vary, so the bias makes up for it.
  for (size_t i = 0; i < features; ++i) {
    centre_[i] = static_cast<T>(map.centre[i]);
    rounding[i] = static_cast<T>(centre_[i] - map.centre[i]);
  }
  Buffer<T> shift(outputs);
  kernels_.multiply_rows({weights_.data(), outputs, rounding.data(), 1, width_, shift.data(), 1});
  for (size_t i = 0; i < outputs; ++i) {
    weights_[i * width_ + features] = static_cast<T>(map.bias[i] + shift[i]);
  }
}

template <class T>
size_t PackedAffine<T>::block_rows() const {
  constexpr size_t cached_bytes = 160'000;
  constexpr size_t unit = 12;
  return std::clamp<size_t>(cached_bytes / (unit * width_ * sizeof(T)), 1, 16) * unit;
}

template <class T>
Buffer<T> PackedAffine<T>::new_block(size_t rows) const {
  Buffer<T> block(rows * width_, 0);
  for (size_t row = 0; row < rows; ++row) block[row * width_ + centre_.size()] = 1;
  return block;
}

template <class T>
void PackedAffine<T>::load(const Samples& samples, size_t first, size_t count, T* block) const {
  std::visit(
      [&]<class In>(MatrixView<const In> view) {
        kernels_.template centre_rows<In>()(view.row(first), count, view.columns, view.columns,
                                            centre_.data(), block, width_);
      },
      samples);
}

template <class T>
void apply_affine(const Samples& samples, const Affine& map, MatrixView<T> out) {
  constexpr size_t task_products = size_t{1} << 21;  // worth waking another thread for
  const PackedAffine<T> packed(map);
  const size_t block_rows = packed.block_rows();
  const size_t task_blocks =
      divide_up(task_products, block_rows * packed.width() * (out.columns + 4));
  PerWorker<Buffer<T>> blocks([&] { return packed.new_block(std::min(block_rows, out.rows)); });
  parallel_for(out.rows, task_blocks * block_rows, [&](Block task) {
    T* block = blocks[task].data();
    for (size_t first = task.first; first < task.end(); first += block_rows) {
      const size_t count = std::min(block_rows, task.end() - first);
      packed.load(samples, first, count, block);
      packed.kernels().multiply_rows({block, count, packed.weights(), out.columns, packed.width(),
                                      out.row(first), out.columns});
    }
  });
}

template class PackedAffine<float>;
template class PackedAffine<double>;
template void apply_affine(const Samples&, const Affine&, MatrixView<float>);
template void apply_affine(const Samples&, const Affine&, MatrixView<double>);

}  // namespace fastdigits
