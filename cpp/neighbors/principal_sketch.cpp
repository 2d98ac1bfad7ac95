// The basis is only roughly principal, and roughly orthonormal once it is rounded to bytes. Neither
// matters to the result: dividing by a bound on its norm makes any basis safe.
#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"
#include "neighbors/projection.hpp"

namespace fastdigits {
namespace {

float dot(const float* a, const float* b, size_t size) {
  float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
  for (size_t i = 0; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

// Gram-Schmidt, twice over for accuracy. A row that depends on the earlier ones becomes zero.
void orthonormalise(MatrixView<float> basis) {
  for (size_t i = 0; i < basis.rows; ++i) {
    float* row = basis.row(i);
    const float original = dot(row, row, basis.columns);
    float left = original;
    for (int pass = 0; pass < 2 && (pass == 0 || left < 1e-3F * original); ++pass) {
      for (size_t j = 0; j < i; ++j) {
        const float* earlier = basis.row(j);
        const float overlap = dot(row, earlier, basis.columns);
        for (size_t c = 0; c < basis.columns; ++c) row[c] -= overlap * earlier[c];
      }
      left = dot(row, row, basis.columns);
    }
    const float scale = left > 1e-11F * original ? 1 / std::sqrt(left) : 0;
    for (size_t c = 0; c < basis.columns; ++c) row[c] *= scale;
  }
}

// Subspace iteration, starting from rows of the sample. Leading rows converge first.
Buffer<float> principal_basis(const CentredSample& sample, size_t size, const Kernels& kernels) {
  const size_t stride = sample.stride;
  Buffer<float> basis(size * stride);
  Buffer<float> transposed(stride * size);
  Buffer<float> scores(sample.rows * size);
  for (size_t i = 0; i < size; ++i) {
    std::copy_n(&sample.values[i * sample.rows / size * stride], stride, &basis[i * stride]);
  }
  for (int iteration = 0; iteration < 2; ++iteration) {
    for (size_t j = 0; j < stride; ++j) {
      for (size_t i = 0; i < size; ++i) transposed[j * size + i] = basis[i * stride + j];
    }
    multiply_in_parallel({sample.rows, size, stride, sample.values.data(), stride, 1,
                          transposed.data(), size, scores.data(), size},
                         kernels);
    multiply_in_parallel({size, stride, sample.rows, scores.data(), 1, size, sample.values.data(),
                          stride, basis.data(), stride},
                         kernels);
    orthonormalise({basis.data(), size, stride});
  }
  return basis;
}

// Rows of signed weights, stored plus 128, and a last row of ones with which to take that off.
struct ByteBasis {
  ByteBasis(const float* basis, size_t stride, size_t width, size_t features)
      : storage(width * features, 1), weights{storage.data(), width, features} {
    for (size_t i = 0; i + 1 < width; ++i) {
      const float* row = basis + i * stride;
      float largest = 1e-6F;
      for (size_t j = 0; j < features; ++j) largest = std::max(largest, std::abs(row[j]));
      for (size_t j = 0; j < features; ++j) {
        storage[i * features + j] = static_cast<uint8_t>(row[j] * (127 / largest) + 128.5F);
      }
    }
  }

  std::vector<uint8_t> storage;
  ByteMatrix weights;
};

// Mixes coordinates that are 8, 16, 32... apart by a Hadamard rotation, which evens out their
// ranges, and stretches them by sqrt(width / 8).
void mix(float* coordinates, size_t width) {
  for (size_t gap = 8; gap < width; gap *= 2) {
    for (float* low = coordinates; low < coordinates + width; low += 2 * gap) {
#pragma omp simd
      for (size_t i = 0; i < gap; ++i) {
        const float sum = low[i] + low[i + gap];
        low[i + gap] = low[i] - low[i + gap];
        low[i] = sum;
      }
    }
  }
}

class PrincipalSketch final : public Sketch {
 public:
  PrincipalSketch(ByteMatrix weights, std::vector<uint8_t> mean, const Kernels& kernels)
      : Sketch(weights.rows),
        kernels_(kernels),
        projection_(weights, kernels),
        mean_(std::move(mean)),
        scales_(width() - 1),
        centres_(width() - 1) {
    const uint32_t only_row = 0;
    projection_.apply({mean_.data(), 1, mean_.size()}, {&only_row, 1},
                      [&](size_t, const uint32_t* products) {
                        for (size_t i = 0; i + 1 < width(); ++i)
                          centres_[i] = signed_dot(products, i);
                      });
    fit_scales(weights);
  }

  void apply(ByteMatrix bytes, RowList rows, float* out) const override {
    const size_t last = width() - 1;
    const bool mixed = width() > guide_width;  // boxes are tighter around unmixed axes
    const double shrink = mixed ? 1 / std::sqrt(static_cast<double>(width()) / 8) : 1;
    projection_.apply(bytes, rows, [&](size_t index, const uint32_t* products) {
      float* coordinates = out + index * width();
      uint64_t squared_length = 0;
      kernels_.scan_l2.byte_distances(mean_.data(), bytes.data, bytes.columns, &rows[index], 1,
                                      &squared_length);
      double explained = 0;
#pragma omp simd reduction(+ : explained)
      for (size_t i = 0; i < last; ++i) {
        const double coordinate = (signed_dot(products, i) - centres_[i]) * scales_[i];
        explained += coordinate * coordinate;
        coordinates[i] = static_cast<float>(coordinate * shrink);
      }
      const double remainder = std::max(static_cast<double>(squared_length) - explained, 0.0);
      coordinates[last] = static_cast<float>(std::sqrt(remainder) * shrink);
      if (mixed) mix(coordinates, width());
    });
  }

 private:
  // 255 * 127 * features < 2^31.
  double signed_dot(const uint32_t* products, size_t i) const {
    return static_cast<int32_t>(products[i] - 128 * products[width() - 1]);
  }

  // Scales each row to unit length, then all by a bound on the spectral norm: with the Gram matrix
  // written as I + E, the squared norm is at most 1 + sqrt(largest absolute row sum of E * E).
  void fit_scales(ByteMatrix weights) {
    const size_t size = width() - 1;
    std::vector<uint32_t> all(size);
    std::iota(all.begin(), all.end(), 0);
    std::vector<double> excess(size * size);
    std::vector<double> sums(size);
    for (size_t i = 0; i < size; ++i) {
      sums[i] = std::accumulate(weights.row(i), weights.row(i + 1), 0) -
                128 * static_cast<double>(weights.columns);
    }
    projection_.apply(weights, all, [&](size_t i, const uint32_t* products) {
      for (size_t j = 0; j < size; ++j)
        excess[i * size + j] = signed_dot(products, j) - 128 * sums[j];
      scales_[i] = excess[i * size + i] > 0 ? 1 / std::sqrt(excess[i * size + i]) : 0;
    });
    for (size_t i = 0; i < size; ++i) {
      for (size_t j = 0; j < size; ++j)
        excess[i * size + j] *= i == j ? 0 : scales_[i] * scales_[j];
    }
    double largest_sum = 0;
    for (size_t i = 0; i < size; ++i) {
      std::vector<double> squared(size);
      for (size_t k = 0; k < size; ++k) {
        for (size_t j = 0; j < size; ++j) squared[j] += excess[i * size + k] * excess[k * size + j];
      }
      double sum = 0;
      for (const double value : squared) sum += std::abs(value);
      largest_sum = std::max(largest_sum, sum);
    }
    for (double& scale : scales_) scale /= std::sqrt(1 + std::sqrt(largest_sum) + 1e-9);
  }

  const Kernels& kernels_;
  ByteProjection projection_;
  std::vector<uint8_t> mean_;
  std::vector<double> scales_;
  std::vector<double> centres_;
};

}  // namespace

SketchFamily principal_sketches(ByteMatrix bytes, RowList sample, std::span<const size_t> widths,
                                const Kernels& kernels) {
  const CentredSample centred(bytes, sample);
  const Buffer<float> basis = principal_basis(centred, widths.back(), kernels);
  const auto make = [&](size_t width) {
    const ByteBasis rounded(basis.data(), centred.stride, width, bytes.columns);
    return std::make_shared<PrincipalSketch>(rounded.weights, centred.mean, kernels);
  };
  SketchFamily family{make(guide_width), std::vector<SketchPointer>(widths.size())};
  parallel_for(widths.size(), 1,
               [&](Block block) { family.choices[block.first] = make(widths[block.first]); });
  return family;
}

}  // namespace fastdigits
