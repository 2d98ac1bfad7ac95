#pragma once

#include "kernels/dense.hpp"
#include "kernels/loops/exp.hpp"
#include "kernels/loops/tile.hpp"

namespace fastdigits {
namespace {

template <class T, size_t Rows, size_t Vectors>
[[gnu::noinline]] void multiply_tile(const Product<T>& p, size_t first_row, size_t first_column,
                                     size_t first_step, size_t end_step) {
  const T* left = p.left + first_row * p.left_stride;
  T* out = p.out + first_row * p.out_stride + first_column;
  const size_t left_stride = p.left_stride;
  const size_t left_step = p.left_step;
  const size_t out_stride = p.out_stride;
  const bool resume = p.accumulate || first_step > 0;

  Tile<FloatDot<T>, Rows, Vectors> tile;
  tile.each([&](Vector<T>& sum, size_t row, size_t vector) {
    sum = resume ? load<Vector<T>>(out + row * out_stride + vector * lanes<T>) : Vector<T>{};
  });
  const auto left_at = [&](size_t row, size_t step) {
    return left + row * left_stride + step * left_step;
  };
  const T* right = p.right + first_column;
  const size_t right_stride = p.right_stride;
  if (const size_t ahead = p.lookahead; ahead > 0) {
    for (size_t step = first_step; step < end_step; ++step) {
      __builtin_prefetch(left_at(0, step) + ahead, 0, 2);
      __builtin_prefetch(right + step * right_stride + ahead, 0, 2);
      tile.accumulate(left_at, right, right_stride, step, step + 1);
    }
  } else {
    tile.accumulate(left_at, right, right_stride, first_step, end_step);
  }
  tile.each([&](const Vector<T>& sum, size_t row, size_t vector) {
    store(out + row * out_stride + vector * lanes<T>, sum);
  });
}

template <class T, size_t Rows, size_t Vectors>
void multiply_by_tiles(const Product<T>& p) {
  // This many steps of one tile-wide strip of the right operand stay in the first-level cache.
  constexpr size_t block_steps = 16384 / (Vectors * sizeof(Vector<T>));
  size_t step = 0;
  do {
    const size_t end_step = lesser(step + block_steps, p.depth);
    for (size_t column = 0; column < p.columns; column += Vectors * lanes<T>) {
      with_count<Vectors>((p.columns - column) / lanes<T>, [&](auto vectors) {
        for (size_t row = 0; row < p.rows; row += Rows) {
          with_count<Rows>(p.rows - row, [&](auto rows) {
            multiply_tile<T, decltype(rows)::value, decltype(vectors)::value>(p, row, column, step,
                                                                              end_step);
          });
        }
      });
    }
    step = end_step;
  } while (step < p.depth);
}

template <class T>
void multiply_dense(const Product<T>& p) {
  // One row needs a wider tile, or each addition would wait for the last.
  p.rows == 1 ? multiply_by_tiles<T, 1, 8>(p) : multiply_by_tiles<T, tile_rows, tile_vectors>(p);
}

// Spells the lanes out. Copying half of a 64-byte sum makes GCC keep the whole tile in memory.
template <class Part, size_t First, size_t... Lane, class V>
[[gnu::always_inline]] inline Part lanes_from(V vector) {
  if constexpr (sizeof...(Lane) * sizeof vector[0] < sizeof(Part)) {
    return lanes_from<Part, First, Lane..., sizeof...(Lane)>(vector);
  } else {
    return Part{vector[First + Lane]...};
  }
}

// Combines the lanes of a vector by halves.
template <class V, class Combine>
[[gnu::always_inline]] inline auto fold_lanes(V vector, const Combine& combine) {
  using T = decltype(vector[0] + 0);
  if constexpr (sizeof(V) == 2 * sizeof(T)) {
    return combine(vector[0], vector[1]);
  } else {
    using Half = typename VectorOf<T, sizeof(V) / 2>::Type;
    constexpr size_t middle = sizeof(Half) / sizeof(T);
    return fold_lanes(combine(lanes_from<Half, 0>(vector), lanes_from<Half, middle>(vector)),
                      combine);
  }
}

template <class V>
[[gnu::always_inline]] inline auto sum_of_lanes(V vector) {
  return fold_lanes(vector, [](auto a, auto b) { return a + b; });
}

template <class T, size_t Left, size_t Right>
[[gnu::noinline]] void multiply_row_tile(const RowProduct<T>& p, size_t first_left,
                                         size_t first_right) {
  using V = Vector<T>;
  const size_t width = p.width;
  const size_t out_stride = p.out_stride;
  const T* left = p.left + first_left * width;
  const T* right = p.right + first_right * width;
  T* out = p.out + first_left * out_stride + first_right;

  Tile<FloatDot<T>, Right, Left> tile;
  tile.each([](V& sum, size_t, size_t) { sum = V{}; });
  for (size_t step = 0; step < width; step += lanes<T>) {
    tile.each([&](V& sum, size_t j, size_t i) __attribute__((always_inline)) {
      sum = multiply_add(load<V>(left + i * width + step), load<V>(right + j * width + step), sum);
    });
  }
  tile.each([&](const V& sum, size_t j, size_t i) { out[i * out_stride + j] = sum_of_lanes(sum); });
}

template <class T>
void multiply_rows(const RowProduct<T>& p) {
  constexpr size_t most_right = 4;
  constexpr size_t most_left = tile_rows * tile_vectors / most_right;
  for (size_t i = 0; i < p.left_rows; i += most_left) {
    with_count<most_left>(p.left_rows - i, [&](auto left) {
      for (size_t j = 0; j < p.right_rows; j += most_right) {
        with_count<most_right>(p.right_rows - j, [&](auto right) {
          multiply_row_tile<T, decltype(left)::value, decltype(right)::value>(p, i, j);
        });
      }
    });
  }
}

template <class T>
void softmax_rows(T* scores, size_t rows, size_t columns, size_t stride, double* log_normalisers) {
  using V = Vector<T>;
  if (columns == 0) return;
  const size_t last = (columns - 1) / lanes<T> * lanes<T>;
  V lane_numbers{};
  for (size_t lane = 0; lane < lanes<T>; ++lane) lane_numbers[lane] = static_cast<T>(lane);
  const auto is_real = lane_numbers < static_cast<T>(columns - last);
  const V lowest = splat<V>(static_cast<T>(-__builtin_inf()));

  for (size_t index = 0; index < rows; ++index) {
    T* row = scores + index * stride;
    const V tail = is_real ? load<V>(row + last) : lowest;
    V tops = tail;
    for (size_t i = 0; i < last; i += lanes<T>) tops = greater(load<V>(row + i), tops);
    const T top = fold_lanes(tops, [](auto a, auto b) { return greater(a, b); });

    V sums = is_real ? exp_below(tail, splat<V>(top)) : V{};
    store(row + last, sums);
    for (size_t i = 0; i < last; i += lanes<T>) {
      const V powers = exp_below(load<V>(row + i), splat<V>(top));
      store(row + i, powers);
      sums += powers;
    }
    const T sum = sum_of_lanes(sums);

    const T scale = 1 / sum;
    for (size_t i = 0; i < last; i += lanes<T>) store(row + i, load<V>(row + i) * scale);
    store(row + last, is_real ? load<V>(row + last) * scale : V{});
    if (log_normalisers != nullptr) log_normalisers[index] = top + __builtin_log(sum);
  }
}

template <class T>
void exponentiate_all(T* values, size_t count) {
  for (size_t i = 0; i < count; i += lanes<T>) {
    store(values + i, exp_below(load<Vector<T>>(values + i), Vector<T>{}));
  }
}

template <class In, class T>
void centre_rows(const In* __restrict rows, size_t count, size_t columns, size_t stride,
                 const T* __restrict centre, T* __restrict out, size_t out_stride) {
  for (size_t row = 0; row < count; ++row) {
    for (size_t i = 0; i < columns; ++i) {
      out[row * out_stride + i] = static_cast<T>(rows[row * stride + i] - centre[i]);
    }
  }
}

template <class T>
constexpr DenseKernels<T> dense_kernels{
    .lanes = lanes<T>,
    .multiply = multiply_dense<T>,
    .multiply_rows = multiply_rows<T>,
    .softmax = softmax_rows<T>,
    .exponentiate = exponentiate_all<T>,
    .centre_bytes = centre_rows<uint8_t, T>,
    .centre_floats = centre_rows<float, T>,
    .centre_doubles = centre_rows<double, T>,
};

}  // namespace
}  // namespace fastdigits
