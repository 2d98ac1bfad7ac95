// Multiplies chosen columns of a matrix with each other, a bounded chunk of rows at a time.
//
// A chunk is cut into runs of rows and panels of columns. One task packs one run; then one task
// multiplies one pair of panels through all the runs, so each sum has one owner and one order.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace fastdigits {

// Whole register tiles on every instruction set, and an odd number of cache lines of floats.
constexpr size_t panel_columns = 48;

// Adds the products of `columns` (ascending) to the upper triangle of `out`. A Packer has
//   run_rows, panel_size: the rows in a run, and the Words in one panel of one run
//   pack(first_row, rows, columns, panel)
//   multiply(left, left_columns, right, right_columns, rows, tile), which gives a tile of Words
//   Sum: the type in which the tiles of up to 32 runs are added
// `after_chunk(first_row, rows)` is called while each chunk is still in cache.
template <class Packer, class AfterChunk>
void add_column_products(const Packer& packer, size_t rows, std::span<const size_t> columns,
                         MatrixView<double> out, const AfterChunk& after_chunk) {
  using Word = typename Packer::Word;
  constexpr size_t run_rows = Packer::run_rows;
  constexpr size_t tile_size = panel_columns * panel_columns;
  constexpr size_t cached_bytes = size_t{1} << 23;
  const size_t panels = divide_up(columns.size(), panel_columns);
  const size_t run_size = panels * packer.panel_size;
  const size_t runs =
      std::clamp<size_t>(cached_bytes / (run_size * sizeof(Word) + 1) / 4, 1, 8) * 4;
  Buffer<Word> packed(std::min(runs, divide_up(rows, run_rows)) * run_size);
  const auto panel_at = [&](size_t row, size_t panel) {
    return packed.data() + row / run_rows * run_size + panel * packer.panel_size;
  };
  const auto columns_of = [&](size_t panel) {
    const auto rest = columns.subspan(panel * panel_columns);
    return rest.first(std::min(panel_columns, rest.size()));
  };

  for (size_t first = 0; first < rows; first += runs * run_rows) {
    const size_t chunk_rows = std::min(runs * run_rows, rows - first);
    parallel_for(chunk_rows, run_rows, [&](Block run) {
      for (size_t panel = 0; panel < panels; ++panel) {
        packer.pack(first + run.first, run.count, columns_of(panel), panel_at(run.first, panel));
      }
    });
    parallel_for(panels * panels, 1, [&](Block pair) {
      const size_t left = pair.first / panels;
      const size_t right = pair.first % panels;
      if (right < left) return;
      const auto left_columns = columns_of(left);
      const auto right_columns = columns_of(right);
      alignas(64) std::array<Word, tile_size> tile{};
      std::array<typename Packer::Sum, tile_size> sums{};
      for (size_t row = 0; row < chunk_rows; row += run_rows) {
        packer.multiply(panel_at(row, left), left_columns.size(), panel_at(row, right),
                        right_columns.size(), std::min(run_rows, chunk_rows - row), tile.data());
        for (size_t i = 0; i < tile_size; ++i) sums[i] += tile[i];
      }
      for (size_t i = 0; i < left_columns.size(); ++i) {
        for (size_t j = 0; j < right_columns.size(); ++j) {
          out.row(left_columns[i])[right_columns[j]] += sums[i * panel_columns + j];
        }
      }
    });
    after_chunk(first, chunk_rows);
  }
}

}  // namespace fastdigits
