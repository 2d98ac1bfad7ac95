#include "linear/gram.hpp"

#include <cmath>

#include "kernels/kernels.hpp"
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
  const ColumnMoments& moments;

  void pack(size_t first_row, size_t rows, std::span<const size_t> columns, T* panel) const {
    std::array<double, panel_columns> mean{};
    std::array<double, panel_columns> scale{};
    std::array<double, panel_columns> values{};
    for (size_t i = 0; i < columns.size(); ++i) {
      mean[i] = moments.mean[columns[i]];
      scale[i] = 1 / std::sqrt(moments.variance[columns[i]] * moments.total_weight);
    }
    const size_t padded = round_up(columns.size(), kernels.lanes);
    const bool adjacent = columns.back() - columns.front() < columns.size();
    for (size_t row = first_row; row < first_row + rows; ++row, panel += panel_columns) {
      const double root = weights.empty() ? 1 : std::sqrt(weights[row]);
      if (adjacent) {
        std::copy_n(samples.row(row) + columns.front(), columns.size(), values.begin());
      } else {
        for (size_t i = 0; i < columns.size(); ++i) values[i] = samples.row(row)[columns[i]];
      }
      for (size_t i = 0; i < padded; ++i) {
        panel[i] = static_cast<T>((values[i] - mean[i]) * root * scale[i]);
      }
    }
  }

  void multiply(const T* left, size_t left_columns, const T* right, size_t right_columns,
                size_t rows, T* tile) const {
    kernels.multiply({.rows = left_columns,
                      .columns = round_up(right_columns, kernels.lanes),
                      .depth = rows,
                      .left = left,
                      .left_stride = 1,
                      .left_step = panel_columns,
                      .right = right,
                      .right_stride = panel_columns,
                      .out = tile,
                      .out_stride = panel_columns});
  }
};

// A panel holds its columns twice: packed as a left operand, then as a right one.
struct BytePacker {
  using Word = uint32_t;
  using Sum = uint32_t;  // 32 * 512 * 255 * 255 < 2^32
  static constexpr size_t run_rows = 512;

  const ByteProductKernels& kernels;
  ByteMatrix samples;
  size_t operand_size = panel_columns * kernels.packed_words(run_rows);
  size_t panel_size = 2 * operand_size;

  void pack(size_t first_row, size_t rows, std::span<const size_t> columns, Word* panel) const {
    constexpr size_t strip_rows = 64;  // a strip's cache lines serve all the columns
    std::array<uint8_t, panel_columns * run_rows> transposed;
    const ByteMatrix run = samples.slice(first_row, rows);
    for (size_t strip = 0; strip < rows; strip += strip_rows) {
      const size_t end = std::min(strip + strip_rows, rows);
      for (size_t i = 0; i < columns.size(); ++i) {
        const uint8_t* column = run.data + columns[i];
#pragma GCC unroll 8
        for (size_t row = strip; row < end; ++row) {
          transposed[i * run_rows + row] = column[row * run.columns];
        }
      }
    }
    kernels.pack_left(transposed.data(), columns.size(), rows, run_rows, panel);
    kernels.pack_right(transposed.data(), columns.size(), rows, run_rows, panel + operand_size);
  }

  void multiply(const Word* left, size_t left_columns, const Word* right, size_t right_columns,
                size_t rows, Word* tile) const {
    kernels.multiply(left, left_columns, right + operand_size, right_columns, rows, tile,
                     panel_columns);
  }
};

// Which columns are zero so often, like the border of a digit, that it pays to visit only their
// other values. This is judged on a sample, and changes no result.
std::vector<bool> find_sparse_columns(ByteMatrix samples) {
  constexpr size_t sample_rows = 512;
  constexpr size_t rarity = 32;
  std::vector<bool> sparse(samples.columns);
  if (samples.rows < 4 * sample_rows) return sparse;
  std::vector<uint16_t> counts(samples.columns);
  for (size_t sample = 0; sample < sample_rows; ++sample) {
    const uint8_t* row = samples.row(sample * samples.rows / sample_rows);
    for (size_t i = 0; i < samples.columns; ++i) counts[i] += static_cast<uint16_t>(row[i] != 0);
  }
  for (size_t i = 0; i < samples.columns; ++i) sparse[i] = counts[i] < sample_rows / rarity;
  return sparse;
}

// Adds to the whole row of `out` of each of `columns`. At most 65,536 rows, so no sum wraps.
void add_sparse_products(ByteMatrix rows, std::span<const size_t> columns, MatrixView<double> out) {
  constexpr size_t strip_rows = 64;  // a strip's cache lines serve all the columns of a group
  parallel_for(columns.size(), 32, [&](Block group) {
    const size_t width = rows.columns;
    Buffer<uint32_t> sums(group.count * width, 0);
    std::array<const uint8_t*, strip_rows> hits{};
    for (size_t strip = 0; strip < rows.rows; strip += strip_rows) {
      const uint8_t* end = rows.row(std::min(strip + strip_rows, rows.rows));
      for (size_t i = 0; i < group.count; ++i) {
        const size_t column = columns[group.first + i];
        size_t count = 0;
#pragma GCC unroll 4
        for (const uint8_t* row = rows.row(strip); row != end; row += width) {
          hits[count] = row;
          count += static_cast<size_t>(row[column] != 0);
        }
        uint32_t* __restrict sum = &sums[i * width];
        for (const uint8_t* row : std::span(hits).first(count)) {
          const uint8_t value = row[column];
          for (size_t j = 0; j < width; ++j) sum[j] += static_cast<uint16_t>(value * row[j]);
        }
      }
    }
    for (size_t i = 0; i < group.count; ++i) {
      double* target = out.row(columns[group.first + i]);
      for (size_t j = 0; j < width; ++j) target[j] += sums[i * width + j];
    }
  });
}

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
  const std::vector<bool> is_sparse = find_sparse_columns(samples);
  std::vector<size_t> dense;
  std::vector<size_t> sparse;
  for (size_t i = 0; i < samples.columns; ++i) {
    if (moments.variance[i] != 0) (is_sparse[i] ? sparse : dense).push_back(i);
  }
  const BytePacker packer{active_kernels().byte_product, samples};
  ColumnProducts(packer, dense).add_to(out, samples.rows);
  constexpr size_t chunk_rows = 8192;  // the groups of sparse columns share them in cache
  for (size_t first = 0; first < samples.rows; first += chunk_rows) {
    add_sparse_products(samples.slice(first, std::min(chunk_rows, samples.rows - first)), sparse,
                        out);
  }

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
  std::vector<size_t> varying;
  std::vector<double> scale(samples.columns);
  for (size_t i = 0; i < samples.columns; ++i) {
    if (moments.variance[i] != 0) varying.push_back(i);
    scale[i] = std::sqrt(moments.variance[i] * moments.total_weight);
  }
  const FloatPacker<In, T> packer{active_kernels().dense<T>(), samples, options.weights, moments};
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
