#pragma once

#include "base/parallel.hpp"
#include "features/ink.hpp"

namespace fastdigits {

// Centres each image by mass and shears it upright.
template <class T>
void deskew(MatrixView<const T> images, ImageShape shape, MatrixView<T> upright) {
  constexpr size_t values_per_task = 1U << 16U;
  PerWorker<Ink> scratch([&] { return Ink(shape); });
  parallel_for(images.rows, divide_up(values_per_task, shape.values()), [&](Block block) {
    Ink& ink = scratch[block];
    for (size_t row = block.first; row < block.end(); ++row) {
      ink.read(images.row(row));
      ink.deskew();
      ink.write(upright.row(row));
    }
  });
}

}  // namespace fastdigits
