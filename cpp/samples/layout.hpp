// Copies a matrix that is stored by columns, as pandas stores one, into rows.
#pragma once

#include <algorithm>

#include "base/parallel.hpp"

namespace fastdigits {

// Column j starts at columns + j * stride.
template <class T>
void columns_to_rows(const T* columns, std::ptrdiff_t stride, MatrixView<T> out) {
  // Short bands of a few columns keep both sides in cache, even when the stride is a power of two.
  constexpr size_t band = 8;
  const size_t task_rows = std::max<size_t>(512 / sizeof(T), (size_t{1} << 16) / out.columns);
  parallel_for(out.rows, task_rows, [&](Block block) {
    const MatrixView<T> rows = out;  // a copy, which writing bytes cannot change
    for (size_t first = 0; first < rows.columns; first += band) {
      const T* in = columns + static_cast<std::ptrdiff_t>(first) * stride;
      const auto copy = [&, stride](std::ptrdiff_t width) {
        for (size_t row = block.first; row < block.end(); ++row) {
          for (std::ptrdiff_t j = 0; j < width; ++j)
            (rows.row(row) + first)[j] = (in + j * stride)[row];
        }
      };
      first + band <= rows.columns ? copy(band)
                                   : copy(static_cast<std::ptrdiff_t>(rows.columns - first));
    }
  });
}

}  // namespace fastdigits
