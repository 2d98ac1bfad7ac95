// Distances from many rows to a few centres, for k-means and Gaussian mixtures.
//
// Rows are read where they lie, or packed in groups that hold a row in each lane. A group needs no
// padding of the centres, and no operation across lanes to choose among them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/element.hpp"

namespace fastdigits {

// Rows are packed in groups of this many: one for each bit of a mask.
constexpr std::size_t group_rows = 64;

// Memory that is read next, which a kernel fetches a little at a time while it multiplies.
struct Upcoming {
  const void* start;
  std::size_t bytes;
};

template <class T>
struct PanelKernels {
  // out[centre * group_rows + row] = squared distance, for `count` centres of `depth` values.
  void (*distances)(const T* group, std::size_t depth, const T* centres, std::size_t count, T* out);

  // Each row's least distance, and the first centre that is at that distance. Returns a bit for
  // each row whose entry in `centres` changed. `count` is at most 2^24.
  uint64_t (*nearest)(const T* distances, std::size_t count, T* least, int32_t* centres);
};

// Bounds that a rough squared distance q, in standard deviations, puts on one component. With
// e = error * the row's size:
//   log(weight * density) >= joint - (q + e) * slope
//   log(density / tolerance) <= density - (q - e) / slope / 4
struct ComponentBounds {
  float joint;
  float density;
  float error;
};

struct ScreenBounds {
  std::size_t components;
  const ComponentBounds* of_component;
  float slope;  // a little over one half
};

// Both sides of a dense screen's product are scaled to this norm, so no term or sum overflows.
constexpr float term_norm = 32000;

// Squared distances as constant + size * the sum of a * z + b * z^2, where z = feature * unit.
struct DenseTerms {
  std::size_t depth;
  std::size_t components;
  const float* units;
  const float* constants;
  const float* sizes;
  const float* factors;  // from pack_terms: for each component and feature, a and then b
};

// Squared distances as sums of a * x^2 + b * x, where x is a feature less its background value.
struct SparseTerms {
  std::size_t depth;
  std::size_t width;  // the components, padded to a multiple of DenseKernels<float>::lanes
  const double* background;
  const float* constants;  // the distances from the background itself
  const float* factors;    // for each feature: every a, then every b
};

// Some rows of a matrix, by number. Each is read, and every array of features that comes with them
// is padded, up to a multiple of DenseKernels<double>::lanes.
template <class In>
struct ListedRows {
  const In* rows;
  std::size_t depth;
  const uint32_t* list;
  std::size_t count;
};

// What reads the samples. They must be able to hold an origin or a background without rounding,
// except that bytes take any float32.
template <class In>
struct MixtureRowKernels {
  // Write group_rows * depth values: `count` rows less the origin, and then the last row again.
  void (*pack_floats)(const In* rows, std::size_t count, std::size_t depth, const double* origin,
                      float* group);
  void (*pack_doubles)(const In* rows, std::size_t count, std::size_t depth, const double* origin,
                       double* group);

  // As dense_screen, for up to group_rows rows, but with no work where a feature has its background
  // value. `scratch` and `out` have room for terms.width * group_rows values.
  void (*sparse_screen)(const In* rows, std::size_t count, const SparseTerms& terms, float* scratch,
                        float* out);

  // out[i] = constant - |(row i - mean) * scale|^2 / 2. The padding of `scale` is zero.
  void (*log_joint)(const ListedRows<In>& rows, const double* mean, const double* scale,
                    double constant, double* out);

  // Adds up weight * (row - origin) in `first`, and weight * (row - origin)^2 in `second`.
  void (*add_moments)(const ListedRows<In>& rows, const double* weights, const double* origin,
                      double* first, double* second);
};

struct MixtureKernels {
  MixtureRowKernels<uint8_t> bytes;
  MixtureRowKernels<float> floats;
  MixtureRowKernels<double> doubles;
  PanelKernels<float> float_panels;
  PanelKernels<double> double_panels;

  // `packed` has room for `count` values.
  void (*pack_terms)(const int16_t* terms, std::size_t count, float* packed);

  // out[component * group_rows + row] = rough squared distance, in standard deviations. A row's
  // size is the step to which its terms were rounded. `scratch` has room for two groups.
  void (*dense_screen)(const float* group, const DenseTerms& terms, Upcoming next, float* scratch,
                       float* sizes, float* out);

  // Sets, in each component's mask, the rows for which rough distances cannot rule it out.
  void (*shortlist)(const ScreenBounds& bounds, const float* distances, const float* sizes,
                    uint64_t* masks);

  // Lists the rows that are set in both masks[group * stride] and wanted[group], and returns how
  // many there are. May write up to four entries more.
  std::size_t (*list_rows)(const uint64_t* masks, std::size_t stride, const uint64_t* wanted,
                           std::size_t groups, uint32_t* out);

  template <class In>
  const MixtureRowKernels<In>& rows() const {
    return for_element<In>(bytes, floats, doubles);
  }
};

}  // namespace fastdigits
