// A group is a run of panels, each as wide as the register tile. A panel holds feature 0 of each
// of its rows, then feature 1, and so on.
#pragma once

#include "kernels/loops/exp.hpp"
#include "kernels/mixture.hpp"

namespace fastdigits {
namespace {

template <class T>
constexpr size_t group_panel_rows = tile_vectors * lanes<T>;

// Transposes squares of four rows by four features.
template <class T>
void pack_group(const double* rows, size_t count, size_t depth, size_t stride, const double* origin,
                T* group) {
  using Quad = typename VectorOf<T, 4 * sizeof(T)>::Type;
  constexpr size_t width = group_panel_rows<T>;
  for (size_t row = 0; row < group_rows; row += 4) {
    const double* in[4];
    for (size_t i = 0; i < 4; ++i) in[i] = row + i < count ? rows + (row + i) * stride : origin;
    T* out = group + row / width * width * depth + row % width;
    size_t feature = 0;
    for (; feature + 4 <= depth; feature += 4) {
      Quad q[4];
      for (size_t i = 0; i < 4; ++i) {
        typename VectorOf<double, 32>::Type value,
            centre;  // NOLINT(readability-isolate-declaration)
        __builtin_memcpy(&value, in[i] + feature, sizeof value);
        __builtin_memcpy(&centre, origin + feature, sizeof centre);
        q[i] = __builtin_convertvector(value - centre, Quad);
      }
      const Quad mixed[4] = {{q[0][0], q[1][0], q[0][1], q[1][1]},
                             {q[2][0], q[3][0], q[2][1], q[3][1]},
                             {q[0][2], q[1][2], q[0][3], q[1][3]},
                             {q[2][2], q[3][2], q[2][3], q[3][3]}};
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i) {
        const Quad& low = mixed[i & 2];
        const Quad& high = mixed[(i & 2) + 1];
        const size_t at = 2 * (i & 1);
        const Quad column = {low[at], low[at + 1], high[at], high[at + 1]};
        __builtin_memcpy(out + (feature + i) * width, &column, sizeof column);
      }
    }
    for (; feature < depth; ++feature) {
      for (size_t i = 0; i < 4; ++i) {
        out[feature * width + i] = static_cast<T>(in[i][feature] - origin[feature]);
      }
    }
  }
}

template <class T, size_t Centres, class Difference>
[[gnu::noinline]] void square_sum_tile(const T* panel, size_t depth, size_t first_centre,
                                       Difference difference, T* out) {
  Tile<FloatDot<T>, Centres, tile_vectors> tile;
  tile.each([](Vector<T>& sum, size_t, size_t) { sum = Vector<T>{}; });
  for (size_t feature = 0; feature < depth; ++feature) {
    const T* values = panel + feature * group_panel_rows<T>;
    tile.each([&](Vector<T>& sum, size_t centre, size_t vector) __attribute__((always_inline)) {
      const Vector<T> gap = difference(load<Vector<T>>(values + vector * lanes<T>),
                                       (first_centre + centre) * depth + feature);
      sum = multiply_add(gap, gap, sum);
    });
  }
  tile.each([&](const Vector<T>& sum, size_t centre, size_t vector) {
    store(out + (first_centre + centre) * group_rows + vector * lanes<T>, sum);
  });
}

// Sums difference(values, centre * depth + feature)^2 over features, for each centre and row.
template <class T, class Difference>
void square_sums(const T* group, size_t depth, size_t count, Difference difference, T* out) {
  constexpr size_t most = tile_rows - 1;  // the differences need registers too
  for (size_t row = 0; row < group_rows; row += group_panel_rows<T>) {
    for (size_t centre = 0; centre < count; centre += most) {
      with_count<most>(count - centre, [&](auto centres) {
        square_sum_tile<T, decltype(centres)::value>(group + row * depth, depth, centre, difference,
                                                     out + row);
      });
    }
  }
}

template <class T>
void group_distances(const T* group, size_t depth, const T* centres, size_t count, T* out) {
  square_sums(
      group, depth, count, [centres](Vector<T> values, size_t i) { return values - centres[i]; },
      out);
}

template <class T>
void nearest_centres(const T* __restrict distances, size_t count, T* __restrict least,
                     int32_t* __restrict centres) {
  for (size_t row = 0; row < group_rows; ++row) {
    least[row] = distances[row];
    centres[row] = 0;
  }
  for (size_t centre = 1; centre < count; ++centre) {
#pragma omp simd
    for (size_t row = 0; row < group_rows; ++row) {
      const T distance = distances[centre * group_rows + row];
      const int32_t label = distance < least[row] ? static_cast<int32_t>(centre) : 0;
      centres[row] = greater(label, centres[row]);
      least[row] = lesser(distance, least[row]);
    }
  }
}

void shortlist_components(const Screen& screen, const float* group, float* scratch,
                          uint64_t* masks) {
  using Floats = Vector<float>;
  constexpr size_t vectors = group_rows / lanes<float>;
  const auto standardise = [terms = screen.terms](Floats values, size_t i) {
    return multiply_add(values, splat<Floats>(terms[2 * i]), splat<Floats>(terms[2 * i + 1]));
  };
  square_sums(group, screen.depth, screen.components, standardise, scratch);

  const auto distance = [&](size_t component, size_t vector) {
    return load<Floats>(scratch + component * group_rows + vector * lanes<float>);
  };
  const auto steep = splat<Floats>(-screen.slope);
  const auto gentle = splat<Floats>(-0.25F / screen.slope);
  Floats best[vectors];
  for (Floats& value : best) value = splat<Floats>(-__builtin_inff());
  for (size_t component = 0; component < screen.components; ++component) {
    const auto joint = splat<Floats>(screen.bounds[component].joint);
    for (size_t v = 0; v < vectors; ++v) {
      best[v] = greater(multiply_add(distance(component, v), steep, joint), best[v]);
    }
  }
  for (size_t component = 0; component < screen.components; ++component) {
    const auto density = splat<Floats>(screen.bounds[component].density);
    uint64_t mask = 0;
#pragma GCC unroll 16
    for (size_t v = 0; v < vectors; ++v) {
      // A distance that overflowed, or is NaN, rules nothing out.
      const Floats rough = distance(component, v);
      const auto ruled_out =
          (multiply_add(rough, gentle, density) < best[v]) & (rough < __builtin_inff());
      mask |= uint64_t{at_most(Vector<int32_t>{}, ruled_out)} << (v * lanes<float>);
    }
    masks[component] = mask;
  }
}

template <size_t Rows>
void log_joint_tile(const ListedRows& listed, size_t first, const double* mean, const double* scale,
                    double constant, double* out) {
  using Doubles = Vector<double>;
  const double* rows[Rows];
  Tile<FloatDot<double>, Rows, 1> tile;
  tile.each([&](Doubles& sum, size_t row, size_t) {
    rows[row] = listed.rows + listed.list[first + row] * listed.stride;
    sum = Doubles{};
  });
  for (size_t i = 0; i < listed.stride; i += lanes<double>) {
    tile.each([&](Doubles& sum, size_t row, size_t) __attribute__((always_inline)) {
      const Doubles gap =
          (load<Doubles>(mean + i) - load<Doubles>(rows[row] + i)) * load<Doubles>(scale + i);
      sum = multiply_add(gap, gap, sum);
    });
  }
  tile.each([&](const Doubles& sum, size_t row, size_t) {
    double total = 0;
    for (size_t lane = 0; lane < lanes<double>; lane += 2) total += sum[lane] + sum[lane + 1];
    out[first + row] = constant - total / 2;
  });
}

void listed_log_joint(const ListedRows& listed, const double* mean, const double* scale,
                      double constant, double* out) {
  constexpr size_t most = 4;
  for (size_t first = 0; first < listed.count; first += most) {
    with_count<most>(listed.count - first, [&](auto rows) {
      log_joint_tile<decltype(rows)::value>(listed, first, mean, scale, constant, out);
    });
  }
}

template <size_t Vectors>
void add_moments_strip(const ListedRows& listed, size_t column, const double* weights,
                       const double* origin, double* first, double* second) {
  using Doubles = Vector<double>;
  double* const totals[2] = {first + column, second + column};
  Tile<FloatDot<double>, 2, Vectors> tile;
  tile.each([&](Doubles& sum, size_t moment, size_t v) {
    sum = load<Doubles>(totals[moment] + v * lanes<double>);
  });
  for (size_t i = 0; i < listed.count; ++i) {
    const double* row = listed.rows + listed.list[i] * listed.stride + column;
#pragma GCC unroll 4
    for (size_t v = 0; v < Vectors; ++v) {
      const Doubles gap = load<Doubles>(origin + column + v * lanes<double>) -
                          load<Doubles>(row + v * lanes<double>);
      const Doubles weighted = gap * weights[i];
      tile.sums[0][v] -= weighted;
      tile.sums[1][v] = multiply_add(weighted, gap, tile.sums[1][v]);
    }
  }
  tile.each([&](const Doubles& sum, size_t moment, size_t v) {
    store(totals[moment] + v * lanes<double>, sum);
  });
}

void add_listed_moments(const ListedRows& listed, const double* weights, const double* origin,
                        double* first, double* second) {
  constexpr size_t most = 4;
  for (size_t column = 0; column < listed.stride; column += most * lanes<double>) {
    with_count<most>((listed.stride - column) / lanes<double>, [&](auto vectors) {
      add_moments_strip<decltype(vectors)::value>(listed, column, weights, origin, first, second);
    });
  }
}

void exponentiate_all(double* values, size_t count) {
  for (size_t i = 0; i < count; i += lanes<double>) {
    store(values + i, exp_below(load<Vector<double>>(values + i), Vector<double>{}));
  }
}

constexpr MixtureKernels mixture_kernels{
    .float_panels = {pack_group<float>, group_distances<float>, nearest_centres<float>},
    .double_panels = {pack_group<double>, group_distances<double>, nearest_centres<double>},
    .shortlist = shortlist_components,
    .log_joint = listed_log_joint,
    .add_moments = add_listed_moments,
    .exponentiate = exponentiate_all,
};

}  // namespace
}  // namespace fastdigits
