#include "linear/gram.hpp"

#include <cmath>

#include "kernels/kernels.hpp"
#include "linear/byte_products.hpp"
#include "linear/panels.hpp"

namespace fastdigits {
namespace {

// Packs standardised values, times the root of their row's share of the weight.
template <class In, class T>
struct FloatPacker {
  using Word = T;
  using Sum = double;
  static constexpr size_t run_rows = 256;
  static constexpr size_t panel_size = run_rows * panel_columns;

  const DenseKernels<T>& kernels;
  MatrixView<const In> samples;
  RowWeights weights;
  std::vector<double> means;  // of the packed columns
  std::vector<double> scales;

  // Row by row, which is the order in which memory is quickest to read.
  void pack(size_t first_row, size_t rows, std::span<const size_t> columns, T* run,
            size_t panel_stride) const {
    const size_t size = columns.size();
    const size_t padding = round_up(size, kernels.lanes) - size;
    std::vector<In> gathered(size < samples.columns ? size : 0);
    for (size_t row = 0; row < rows; ++row) {
      const double root = weights.empty() ? 1 : std::sqrt(weights[first_row + row]);
      const In* values = samples.row(first_row + row);
      if (!gathered.empty()) {
#pragma GCC unroll 4
        for (size_t i = 0; i < size; ++i) gathered[i] = values[columns[i]];
        values = gathered.data();
      }
      T* out = run + row * panel_columns;
      for (size_t first = 0; first < size; first += panel_columns, out += panel_stride) {
        const size_t width = std::min(panel_columns, size - first);
#pragma omp simd
        for (size_t i = first; i < first + width; ++i)
          out[i - first] = static_cast<T>((values[i] - means[i]) * root * scales[i]);
      }
      std::fill_n(out - panel_stride + size % panel_columns, padding, T{0});
    }
  }

  void multiply(const T* left, size_t left_columns, const T* right, size_t right_columns,
                size_t rows, T* tile) const {
    constexpr size_t slice_rows = 256 / sizeof(T);  // of both panels, for the first-level cache
    const size_t columns = round_up(right_columns, kernels.lanes);
    // On the diagonal, each strip of columns stops where the lower triangle starts.
    const size_t strip = left == right ? 16 : panel_columns;
    for (size_t row = 0; row < rows; row += slice_rows) {
      for (size_t column = 0; column < columns; column += strip) {
        const size_t end = std::min(column + strip, columns);
        kernels.multiply({.rows = left == right ? std::min(end, left_columns) : left_columns,
                          .columns = end - column,
                          .depth = std::min(slice_rows, rows - row),
                          .left = left + row * panel_columns,
                          .left_stride = 1,
                          .left_step = panel_columns,
                          .right = right + row * panel_columns + column,
                          .right_stride = panel_columns,
                          .out = tile + column,
                          .out_stride = panel_columns,
                          .accumulate = row > 0,
                          .lookahead = slice_rows * panel_columns});
      }
    }
  }
};

// Sets both triangles from about_mean(i, j), for i <= j, moved to the centre that was asked for.
template <class Entry>
void finish(const ColumnMoments& moments, std::span<const double> centre, MatrixView<double> out,
            const Entry& about_mean) {
  std::vector<double> offset(out.rows);
  for (size_t i = 0; i < centre.size(); ++i) offset[i] = moments.mean[i] - centre[i];
  parallel_for(out.rows, 64, [&](Block band) {
    for (size_t j = band.first; j < out.rows; ++j) {
      for (size_t i = band.first; i < std::min(band.end(), j + 1); ++i) {
        const bool varies = moments.variance[i] != 0 && moments.variance[j] != 0;
        out.row(i)[j] = out.row(j)[i] =
            (varies ? about_mean(i, j) : 0) + moments.total_weight * offset[i] * offset[j];
      }
    }
  });
}

void byte_gram(ByteMatrix samples, const ColumnMoments& moments, std::span<const double> centre,
               MatrixView<double> out) {
  const std::vector<bool> is_sparse = add_byte_products(samples, moments, out);

  // Moving to the nearest whole centre is exact, and leaves too little to cancel.
  const double count = moments.total_weight;
  std::vector<double> whole(samples.columns);
  std::vector<double> rest(samples.columns);
  for (size_t i = 0; i < samples.columns; ++i) {
    whole[i] = std::round(moments.mean[i]);
    rest[i] = std::round((moments.mean[i] - whole[i]) * count);
  }
  finish(moments, centre, out, [&](size_t i, size_t j) {
    const double product = is_sparse[j] ? out.row(j)[i] : out.row(i)[j];
    return product - whole[i] * (whole[j] * count + rest[j]) - whole[j] * rest[i] -
           rest[i] * rest[j] / count;
  });
}

template <class T, class In>
void float_gram(MatrixView<const In> samples, const ColumnMoments& moments,
                const GramOptions& options, MatrixView<double> out) {
  FloatPacker<In, T> packer{active_kernels().dense<T>(), samples, options.weights, {}, {}};
  std::vector<size_t> varying;
  std::vector<double> scale(samples.columns);
  for (size_t i = 0; i < samples.columns; ++i) {
    if (moments.variance[i] == 0) continue;
    varying.push_back(i);
    scale[i] = std::sqrt(moments.variance[i] * moments.total_weight);
    packer.means.push_back(moments.mean[i]);
    packer.scales.push_back(1 / scale[i]);
  }
  ColumnProducts(packer, varying).add_to(out, samples.rows);
  finish(moments, options.centre, out,
         [&](size_t i, size_t j) { return out.row(i)[j] * scale[i] * scale[j]; });
}

}  // namespace

std::vector<double> gram(const Samples& samples, const GramOptions& options,
                         MatrixView<double> out) {
  const ColumnMoments moments = column_moments(samples, options.weights);
  parallel_for(out.rows, 64, [&](Block band) {
    std::fill_n(out.row(band.first), band.count * out.columns, 0.0);
  });
  std::visit(
      [&]<class In>(MatrixView<const In> view) {
        if constexpr (std::is_same_v<In, uint8_t>) {
          if (options.weights.empty()) return byte_gram(view, moments, options.centre, out);
        }
        if constexpr (!std::is_same_v<In, double>) {
          if (!options.precise) return float_gram<float>(view, moments, options, out);
        }
        float_gram<double>(view, moments, options, out);
      },
      samples);
  return moments.mean;
}

}  // namespace fastdigits
