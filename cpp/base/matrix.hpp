// Views of row-major matrices. A view owns nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <variant>

namespace fastdigits {

using std::size_t;

template <class T>
struct MatrixView {
  using Element = std::remove_const_t<T>;

  T* data = nullptr;
  size_t rows = 0;
  size_t columns = 0;

  T* row(size_t index) const { return data + index * columns; }
  // Asks for the start of a row ahead of need; the hardware then follows it.
  void prefetch(size_t index) const {
    const auto* bytes = reinterpret_cast<const char*>(row(index));
    for (size_t i = 0; i < columns * sizeof(T) && i < 1024; i += 64) __builtin_prefetch(bytes + i);
  }

  MatrixView slice(size_t first, size_t count) const { return {row(first), count, columns}; }
  operator MatrixView<const T>() const { return {data, rows, columns}; }
};

using ByteMatrix = MatrixView<const uint8_t>;

// One sample per row, in any of the three element types that the kernels read in place.
using Samples = std::variant<ByteMatrix, MatrixView<const float>, MatrixView<const double>>;

inline size_t row_count(const Samples& samples) {
  return std::visit([](const auto& view) { return view.rows; }, samples);
}

inline size_t column_count(const Samples& samples) {
  return std::visit([](const auto& view) { return view.columns; }, samples);
}

constexpr size_t divide_up(size_t value, size_t divisor) { return (value + divisor - 1) / divisor; }
constexpr size_t round_up(size_t value, size_t step) { return divide_up(value, step) * step; }

}  // namespace fastdigits
