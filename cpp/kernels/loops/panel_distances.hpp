#pragma once

#include "kernels/loops/rows.hpp"
#include "kernels/panel_distances.hpp"

namespace fastdigits {
namespace {

constexpr size_t distance_panel_rows = 2 * lanes<double>;
using DistanceTile = Tile<FloatDot<double>, 4, 2>;

// Adds one run of `steps` features, and moves both panels on to the next.
template <class Norm>
[[gnu::always_inline]] inline void add_run(DistanceTile& tile, Panel& left, Panel& right,
                                           size_t steps) {
  const auto add_step = [&](size_t step) __attribute__((always_inline)) {
    const size_t at = step * distance_panel_rows;
    tile.each([&](Doubles& sum, size_t row, size_t vector) __attribute__((always_inline)) {
      const auto a = splat<Doubles>(left.values[at + row]);
      const auto b = load<Doubles>(right.values + at + vector * lanes<double>);
      // The two forms round alike, and between them keep the adders and the multipliers busy.
      sum += Norm::power(vector == 0 ? b - a : multiply_add(a, splat<Doubles>(-1.0), b));
    });
  };
  for (size_t first = 0; first < steps; first += 64) {
    uint64_t bits = *left.nonzero++ | *right.nonzero++;
    if ((bits & (bits + 1)) == 0) {  // no gaps
      const size_t end = first + static_cast<size_t>(__builtin_popcountll(bits));
      for (size_t step = first; step < end; ++step) add_step(step);
    } else {
      for (; bits != 0; bits &= bits - 1)
        add_step(first + static_cast<size_t>(__builtin_ctzll(bits)));
    }
  }
  left.values += steps * distance_panel_rows;
  right.values += steps * distance_panel_rows;
}

template <class Norm>
[[gnu::noinline]] void sum_distance_tile(Panel left, Panel right, size_t features, double* out,
                                         size_t out_stride) {
  DistanceTile tile;
  tile.each([](Doubles& sum, size_t, size_t) { sum = Doubles{}; });
  if (features >= running_sums) {
    Doubles runs[running_sums][4][2];
    for (auto& run : runs) {
      add_run<Norm>(tile, left, right, features / running_sums);
      tile.each([&](Doubles& sum, size_t row, size_t vector) {
        run[row][vector] = sum;
        sum = Doubles{};
      });
    }
    for (size_t half = running_sums / 2; half > 0; half /= 2) {
      for (size_t run = 0; run < half; ++run) {
        tile.each([&](Doubles& sum, size_t row, size_t vector) {
          sum = runs[run][row][vector] += runs[run + half][row][vector];
        });
      }
    }
  }
  add_run<Norm>(tile, left, right, features % running_sums);
  tile.each([&](const Doubles& sum, size_t row, size_t vector) {
    store(out + row * out_stride + vector * lanes<double>, sum);
  });
}

template <class Norm>
void sum_panel_distances(Panel left, Panel right, size_t features, double* out, size_t out_stride) {
  for (size_t row = 0; row < distance_panel_rows; row += 4) {
    sum_distance_tile<Norm>({left.values + row, left.nonzero}, right, features,
                            out + row * out_stride, out_stride);
  }
}

constexpr PanelDistanceKernels panel_distance_kernels{
    .panel_rows = distance_panel_rows,
    .l2 = sum_panel_distances<Squared>,
    .l1 = sum_panel_distances<Absolute>,
};

}  // namespace
}  // namespace fastdigits
