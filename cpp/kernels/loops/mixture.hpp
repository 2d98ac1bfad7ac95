// The steps of EM that follow a screen: choosing pairs, and evaluating them in float64.
#pragma once

#include "kernels/loops/bits.hpp"
#include "kernels/loops/dense_screen.hpp"
#include "kernels/loops/rows.hpp"
#include "kernels/loops/sparse_screen.hpp"

namespace fastdigits {
namespace {

void shortlist_components(const ScreenBounds& bounds, const float* distances, const float* sizes,
                          uint64_t* masks) {
  constexpr size_t vectors = group_rows / lanes<float>;
  // The rough distance, plus its error with the given sign.
  const auto bound = [&](size_t component, size_t v, float sign) {
    return multiply_add(load<Floats>(sizes + v * lanes<float>),
                        splat<Floats>(sign * bounds.of_component[component].error),
                        load<Floats>(distances + component * group_rows + v * lanes<float>));
  };
  const auto steep = splat<Floats>(-bounds.slope);
  const auto gentle = splat<Floats>(-0.25F / bounds.slope);
  Floats best[vectors];
  for (Floats& value : best) value = splat<Floats>(-__builtin_inff());
  // A distance that overflowed, in either direction, or is NaN, rules nothing out.
  for (size_t component = 0; component < bounds.components; ++component) {
    const auto joint = splat<Floats>(bounds.of_component[component].joint);
#pragma GCC unroll 16
    for (size_t v = 0; v < vectors; ++v) {
      best[v] =
          greater(multiply_add(Absolute::power(bound(component, v, 1)), steep, joint), best[v]);
    }
  }
  for (size_t component = 0; component < bounds.components; ++component) {
    const auto density = splat<Floats>(bounds.of_component[component].density);
    uint64_t mask = 0;
#pragma GCC unroll 16
    for (size_t v = 0; v < vectors; ++v) {
      const Floats least = bound(component, v, -1);
      const auto ruled_out =
          (multiply_add(least, gentle, density) < best[v]) & (least < __builtin_inff());
      mask |= uint64_t{at_most(Vector<int32_t>{}, ruled_out)} << (v * lanes<float>);
    }
    masks[component] = mask;
  }
}

size_t list_masked_rows(const uint64_t* masks, size_t stride, const uint64_t* wanted, size_t groups,
                        uint32_t* out) {
  uint32_t* next = out;
  for (size_t group = 0; group < groups; ++group) {
    if (wanted[group] != 0)
      next = list_bits(masks[group * stride] & wanted[group], group * group_rows, next);
  }
  return static_cast<size_t>(next - out);
}

template <size_t Rows, class In>
void log_joint_tile(const ListedRows<In>& listed, size_t first, const double* mean,
                    const double* scale, double constant, double* out) {
  const In* rows[Rows];
  Tile<FloatDot<double>, Rows, 1> tile;
  tile.each([&](Doubles& sum, size_t row, size_t) {
    rows[row] = listed.rows + listed.list[first + row] * listed.depth;
    sum = Doubles{};
  });
  for (size_t i = 0; i < listed.depth; i += lanes<double>) {
    tile.each([&](Doubles& sum, size_t row, size_t) __attribute__((always_inline)) {
      const Doubles gap =
          (load_doubles(rows[row] + i) - load<Doubles>(mean + i)) * load<Doubles>(scale + i);
      sum = multiply_add(gap, gap, sum);
    });
  }
  tile.each([&](const Doubles& sum, size_t row, size_t) {
    double total = 0;
    for (size_t lane = 0; lane < lanes<double>; lane += 2) total += sum[lane] + sum[lane + 1];
    out[first + row] = constant - total / 2;
  });
}

template <class In>
void listed_log_joint(const ListedRows<In>& listed, const double* mean, const double* scale,
                      double constant, double* out) {
  constexpr size_t most = 6;
  for (size_t first = 0; first < listed.count; first += most) {
    with_count<most>(listed.count - first, [&](auto rows) {
      log_joint_tile<decltype(rows)::value>(listed, first, mean, scale, constant, out);
    });
  }
}

template <size_t Vectors, class In>
void add_moments_strip(const ListedRows<In>& listed, size_t column, const double* weights,
                       const double* origin, double* first, double* second) {
  double* const totals[2] = {first + column, second + column};
  Tile<FloatDot<double>, 2, Vectors> tile;
  tile.each([&](Doubles& sum, size_t moment, size_t v) {
    sum = load<Doubles>(totals[moment] + v * lanes<double>);
  });
  for (size_t i = 0; i < listed.count; ++i) {
    const In* row = listed.rows + listed.list[i] * listed.depth + column;
#pragma GCC unroll 8
    for (size_t v = 0; v < Vectors; ++v) {
      const Doubles gap = load_doubles(row + v * lanes<double>) -
                          load<Doubles>(origin + column + v * lanes<double>);
      const Doubles weighted = gap * weights[i];
      tile.sums[0][v] += weighted;
      tile.sums[1][v] = multiply_add(weighted, gap, tile.sums[1][v]);
    }
  }
  tile.each([&](const Doubles& sum, size_t moment, size_t v) {
    store(totals[moment] + v * lanes<double>, sum);
  });
}

template <class In>
void add_listed_moments(const ListedRows<In>& listed, const double* weights, const double* origin,
                        double* first, double* second) {
  // Strips are nearly equal, because a narrow one waits on each of its additions.
  constexpr size_t most = 6;
  const size_t total = (listed.depth + lanes<double> - 1) / lanes<double>;
  const size_t strips = (total + most - 1) / most;
  const size_t width = (total + strips - 1) / strips;
  for (size_t done = 0; done < total; done += width) {
    const size_t column = done * lanes<double>;
    with_count<most>(lesser(width, total - done), [&](auto vectors) {
      add_moments_strip<decltype(vectors)::value>(listed, column, weights, origin, first, second);
    });
  }
}

template <class In>
constexpr MixtureRowKernels<In> mixture_row_kernels{
    .pack_floats = pack_group<In, float>,
    .pack_doubles = pack_group<In, double>,
    .sparse_screen = sparse_screen<In>,
    .log_joint = listed_log_joint<In>,
    .add_moments = add_listed_moments<In>,
};

constexpr MixtureKernels mixture_kernels{
    .bytes = mixture_row_kernels<uint8_t>,
    .floats = mixture_row_kernels<float>,
    .doubles = mixture_row_kernels<double>,
    .float_panels = {group_distances<float>, nearest_centres<float>},
    .double_panels = {group_distances<double>, nearest_centres<double>},
    .pack_terms = pack_terms,
    .dense_screen = dense_screen,
    .shortlist = shortlist_components,
    .list_rows = list_masked_rows,
};

}  // namespace
}  // namespace fastdigits
