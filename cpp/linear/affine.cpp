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

namespace {

// Short rows would spend their time adding up lanes, so their vectors run along the outputs.
template <class T>
class AlongOutputs {
 public:
  static bool pays(size_t features, size_t outputs) {
    return features < 96 && outputs >= 4 && 3 * outputs >= features;
  }

  AlongOutputs(const PackedAffine<T>& packed, const Affine& map)
      : packed_(packed),
        depth_(map.centre.size() + 1),
        weights_(depth_ * round_up(map.weights.rows, panel), 0) {
    for (size_t j = 0; j < map.weights.rows; ++j) {
      for (size_t i = 0; i < depth_; ++i)
        weights_[(j / panel * depth_ + i) * panel + j % panel] =
            packed.weights()[j * packed.width() + i];
    }
  }

  void multiply(const T* block, MatrixView<T> out) const {
    constexpr size_t band = 48;
    alignas(64) T sums[band][panel];
    for (size_t row = 0; row < out.rows; row += band) {
      const size_t rows = std::min(band, out.rows - row);
      for (size_t column = 0; column < out.columns; column += panel) {
        const size_t columns = std::min(panel, out.columns - column);
        const size_t padded = round_up(columns, packed_.kernels().lanes);
        const bool fits = padded == columns;
        packed_.kernels().multiply({.rows = rows,
                                    .columns = padded,
                                    .depth = depth_,
                                    .left = block + row * packed_.width(),
                                    .left_stride = packed_.width(),
                                    .right = &weights_[column * depth_],
                                    .right_stride = panel,
                                    .out = fits ? out.row(row) + column : sums[0],
                                    .out_stride = fits ? out.columns : panel});
        for (size_t j = 0; !fits && j < columns; ++j) {
          for (size_t i = 0; i < rows; ++i) out.row(row + i)[column + j] = sums[i][j];
        }
      }
    }
  }

 private:
  static constexpr size_t panel = 256 / sizeof(T);  // outputs; whole tiles on every instruction set

  const PackedAffine<T>& packed_;
  size_t depth_;
  Buffer<T> weights_;  // transposed, a panel at a time
};

}  // namespace

template <class T>
void apply_affine(const Samples& samples, const Affine& map, MatrixView<T> out) {
  constexpr size_t task_products = size_t{1} << 21;  // worth waking another thread for
  const PackedAffine<T> packed(map);
  std::optional<AlongOutputs<T>> along_outputs;
  if (AlongOutputs<T>::pays(map.centre.size(), out.columns)) along_outputs.emplace(packed, map);
  const size_t block_rows = packed.block_rows();
  const size_t task_blocks =
      divide_up(task_products, block_rows * packed.width() * (out.columns + 4));
  PerWorker<Buffer<T>> blocks([&] { return packed.new_block(std::min(block_rows, out.rows)); });
  parallel_for(out.rows, task_blocks * block_rows, [&](Block task) {
    T* block = blocks[task].data();
    for (size_t first = task.first; first < task.end(); first += block_rows) {
      const size_t count = std::min(block_rows, task.end() - first);
      packed.load(samples, first, count, block);
      if (along_outputs) {
        along_outputs->multiply(block, out.slice(first, count));
      } else {
        packed.kernels().multiply_rows({block, count, packed.weights(), out.columns, packed.width(),
                                        out.row(first), out.columns});
      }
    }
  });
}

template class PackedAffine<float>;
template class PackedAffine<double>;
template void apply_affine(const Samples&, const Affine&, MatrixView<float>);
template void apply_affine(const Samples&, const Affine&, MatrixView<double>);

}  // namespace fastdigits
