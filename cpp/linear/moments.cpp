#include "linear/moments.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"

namespace fastdigits {
namespace {

// Few enough that squared differences of bytes sum within 31 bits.
constexpr size_t block_rows = 256;

// Both add the differences from `origin` to the first half of `totals`, and their squares to the
// second half.
template <class T>
void add_differences(MatrixView<const T> rows, const double* weights, const T* origin,
                     double* __restrict totals) {
  for (size_t row = 0; row < rows.rows; ++row) {
    const double weight = weights != nullptr ? weights[row] : 1;
    const T* values = rows.row(row);
    for (size_t i = 0; i < rows.columns; ++i) {
      const double difference = static_cast<double>(values[i]) - origin[i];
      totals[i] += weight * difference;
      totals[rows.columns + i] += weight * difference * difference;
    }
  }
}

void add_byte_differences(ByteMatrix rows, const uint8_t* origin, double* totals) {
  std::vector<int32_t> sums(2 * rows.columns);
  int32_t* __restrict plain = sums.data();
  int32_t* __restrict squares = plain + rows.columns;
  for (size_t row = 0; row < rows.rows; ++row) {
    const uint8_t* values = rows.row(row);
    for (size_t i = 0; i < rows.columns; ++i) {
      const auto difference = static_cast<int16_t>(values[i] - origin[i]);
      plain[i] += difference;
      squares[i] += static_cast<uint16_t>(difference * difference);
    }
  }
  for (size_t i = 0; i < sums.size(); ++i) totals[i] += sums[i];
}

template <class T>
ColumnMoments moments_of(MatrixView<const T> samples, RowWeights weights) {
  // Measuring from one of the rows keeps a large mean from cancelling the variance.
  const auto heaviest = static_cast<size_t>(std::ranges::max_element(weights) - weights.begin());
  const T* origin = samples.row(heaviest);
  const size_t columns = samples.columns;
  const std::vector<double> totals =
      parallel_sum(samples.rows, block_rows, 2 * columns, [&](Block block, std::span<double> sums) {
        const auto rows = samples.slice(block.first, block.count);
        if constexpr (std::is_same_v<T, uint8_t>) {
          if (weights.empty()) return add_byte_differences(rows, origin, sums.data());
        }
        add_differences(rows, weights.empty() ? nullptr : &weights[block.first], origin,
                        sums.data());
      });

  const double total = weights.empty() ? static_cast<double>(samples.rows)
                                       : std::accumulate(weights.begin(), weights.end(), 0.0);
  ColumnMoments moments{total, std::vector<double>(columns), std::vector<double>(columns)};
  for (size_t i = 0; i < columns; ++i) {
    const double shift = totals[i] / total;
    moments.mean[i] = origin[i] + shift;
    moments.variance[i] = std::max(totals[columns + i] / total - shift * shift, 0.0);
  }
  return moments;
}

}  // namespace

ColumnMoments column_moments(const Samples& samples, RowWeights weights) {
  return std::visit([&](auto view) { return moments_of(view, weights); }, samples);
}

}  // namespace fastdigits
