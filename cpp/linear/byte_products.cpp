#include "linear/byte_products.hpp"

#include "kernels/kernels.hpp"
#include "linear/panels.hpp"

namespace fastdigits {
namespace {

// A panel holds its columns twice: packed as a left operand, then as a right one.
struct BytePacker {
  using Word = uint32_t;
  using Sum = uint32_t;  // 32 * 1024 * 255 * 255 < 2^32
  static constexpr size_t run_rows = 1024;

  const ByteProductKernels& kernels;
  ByteMatrix samples;
  size_t operand_size = panel_columns * kernels.packed_words(run_rows);
  size_t panel_size = 2 * operand_size;

  void pack(size_t first_row, size_t rows, std::span<const size_t> columns, Word* run,
            size_t panel_stride) const {
    for (size_t panel = 0; panel * panel_columns < columns.size(); ++panel)
      pack_panel(first_row, rows, columns_of(panel, columns), run + panel * panel_stride);
  }

  void pack_panel(size_t first_row, size_t rows, std::span<const size_t> columns,
                  Word* panel) const {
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

}  // namespace

std::vector<bool> add_byte_products(ByteMatrix samples, const ColumnMoments& moments,
                                    MatrixView<double> out) {
  std::vector<bool> is_sparse = find_sparse_columns(samples);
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
  return is_sparse;
}

}  // namespace fastdigits
