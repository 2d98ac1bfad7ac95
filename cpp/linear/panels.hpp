// Multiplies chosen columns of a matrix with each other, in bounded memory and in a fixed order.
//
// The matrix is cut into runs of rows and panels of columns. A Packer has
//   run_rows, panel_size: the rows in a run, and the Words in one panel of one run
//   pack(first_row, rows, columns, run, panel_stride), which fills the panels of one run
//   multiply(left, left_columns, right, right_columns, rows, tile), which gives a tile of Words
//   Sum: the type in which the tiles of up to 32 runs are added
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace fastdigits {

// Whole register tiles on every instruction set, and an odd number of cache lines of floats.
constexpr size_t panel_columns = 48;

inline std::span<const size_t> columns_of(size_t panel, std::span<const size_t> columns) {
  const auto rest = columns.subspan(panel * panel_columns);
  return rest.first(std::min(panel_columns, rest.size()));
}

template <class Packer>
class ColumnProducts {
 public:
  // `columns` ascend.
  ColumnProducts(const Packer& packer, std::span<const size_t> columns)
      : packer_(packer),
        columns_(columns),
        panels_(divide_up(columns.size(), panel_columns)),
        run_size_(panels_ * packer.panel_size) {}

  // Adds to the upper triangle of `out`, and leaves the lower one undefined.
  void add_to(MatrixView<double> out, size_t rows) const {
    if (panels_ > 3) {
      share_out_panels(out, rows);
    } else {
      share_out_runs(out, rows);
    }
  }

 private:
  using Word = typename Packer::Word;
  static constexpr size_t run_rows = Packer::run_rows;

  // For each chunk of rows: a task packs a run; then a task takes a pair of panels through them
  // all.
  void share_out_panels(MatrixView<double> out, size_t rows) const {
    constexpr size_t cached_bytes = size_t{1} << 24;
    const size_t runs = std::clamp<size_t>(cached_bytes / (run_size_ * sizeof(Word)) / 4, 1, 8) * 4;
    // A panel's runs follow each other, so that a task reads two unbroken streams.
    const size_t panel_stride = std::min(runs, divide_up(rows, run_rows)) * packer_.panel_size;
    Buffer<Word> packed(panels_ * panel_stride);
    for (size_t first = 0; first < rows; first += runs * run_rows) {
      const size_t chunk_rows = std::min(runs * run_rows, rows - first);
      parallel_for(chunk_rows, run_rows, [&](Block run) {
        packer_.pack(first + run.first, run.count, columns_,
                     &packed[run.first / run_rows * packer_.panel_size], panel_stride);
      });
      parallel_for(panels_ * panels_, 1, [&](Block pair) {
        multiply(pair.first, packed.data(), panel_stride, chunk_rows,
                 [&](size_t i, size_t j, double sum) { out.row(columns_[i])[columns_[j]] += sum; });
      });
    }
  }

  // Few panels would leave threads idle, but their totals are small enough to have many copies.
  void share_out_runs(MatrixView<double> out, size_t rows) const {
    const size_t size = columns_.size();
    PerWorker<Buffer<Word>> buffers([&] { return Buffer<Word>(run_size_); });
    const std::vector<double> totals =
        parallel_sum(rows, run_rows, size * size, [&](Block run, std::span<double> sums) {
          Word* packed = buffers[run].data();
          packer_.pack(run.first, run.count, columns_, packed, packer_.panel_size);
          for (size_t pair = 0; pair < panels_ * panels_; ++pair) {
            multiply(pair, packed, packer_.panel_size, run.count,
                     [&](size_t i, size_t j, double sum) { sums[i * size + j] += sum; });
          }
        });
    for (size_t i = 0; i < size; ++i) {
      for (size_t j = i; j < size; ++j) out.row(columns_[i])[columns_[j]] += totals[i * size + j];
    }
  }

  // Calls add(i, j, sum) with positions in `columns_`, unless the pair is below the diagonal.
  template <class Add>
  void multiply(size_t pair, const Word* runs, size_t panel_stride, size_t rows,
                const Add& add) const {
    const size_t left = pair / panels_;
    const size_t right = pair % panels_;
    if (right < left) return;
    const size_t height = columns_of(left, columns_).size();
    const size_t width = columns_of(right, columns_).size();
    alignas(64) std::array<Word, panel_columns * panel_columns> tile{};
    std::array<typename Packer::Sum, panel_columns * panel_columns> sums{};
    for (size_t row = 0; row < rows; row += run_rows, runs += packer_.panel_size) {
      packer_.multiply(runs + left * panel_stride, height, runs + right * panel_stride, width,
                       std::min(run_rows, rows - row), tile.data());
      for (size_t i = 0; i < height * panel_columns; ++i) sums[i] += tile[i];
    }
    for (size_t i = 0; i < height; ++i) {
      for (size_t j = 0; j < width; ++j) {
        add(left * panel_columns + i, right * panel_columns + j, sums[i * panel_columns + j]);
      }
    }
  }

  const Packer& packer_;
  std::span<const size_t> columns_;
  size_t panels_;
  size_t run_size_;
};

}  // namespace fastdigits
