// Distances from many rows to a few centres, for k-means and Gaussian mixtures. All are summed from
// differences, so none cancels.
//
// Rows come in two forms. Plain rows are float64, `stride` apart and padded with zeros to a
// multiple of DenseKernels<double>::lanes. Panels hold a row in each lane, so that the centres need
// no padding, and choosing among them needs no operation across lanes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fastdigits {

// Rows are packed in groups of this many: one for each bit of a mask.
constexpr std::size_t group_rows = 64;

template <class T>
struct PanelKernels {
  // Writes group_rows * depth values: `count` plain rows less the origin, then rows of zeros.
  void (*pack)(const double* rows, std::size_t count, std::size_t depth, std::size_t stride,
               const double* origin, T* group);

  // out[centre * group_rows + row] = squared distance, for `count` centres of `depth` values.
  void (*distances)(const T* group, std::size_t depth, const T* centres, std::size_t count, T* out);

  // Each row's least distance, and the first centre that is at that distance.
  void (*nearest)(const T* distances, std::size_t count, T* least, int32_t* centres);
};

// Bounds that a rough squared distance q, in standard deviations, puts on one component:
// joint - q * slope <= log(weight * density), and log(density / tolerance) <= density - q / slope
// / 4.
struct ComponentBounds {
  float joint;
  float density;
};

struct Screen {
  std::size_t components;
  std::size_t depth;
  const float* terms;  // for each component and feature: 1 / deviation, then -mean / deviation
  const ComponentBounds* bounds;
  float slope;  // a little over one half
};

// Some plain rows, by number.
struct ListedRows {
  const double* rows;
  std::size_t stride;
  const uint32_t* list;
  std::size_t count;
};

struct MixtureKernels {
  PanelKernels<float> float_panels;
  PanelKernels<double> double_panels;

  // Sets, in each component's mask, the rows for which it cannot be ruled out.
  // `scratch` has room for components * group_rows values.
  void (*shortlist)(const Screen& screen, const float* group, float* scratch, uint64_t* masks);

  // out[i] = constant - |(row i - mean) * scale|^2 / 2
  void (*log_joint)(const ListedRows& rows, const double* mean, const double* scale,
                    double constant, double* out);

  // Adds up weight * (row - origin) in `first`, and weight * (row - origin)^2 in `second`.
  void (*add_moments)(const ListedRows& rows, const double* weights, const double* origin,
                      double* first, double* second);

  // Exponentiates values that are at most 0, in place, up to the next multiple of the lanes.
  void (*exponentiate)(double* values, std::size_t count);
};

}  // namespace fastdigits
