#include "samples/inspect.hpp"

#include <atomic>

#include "base/parallel.hpp"
#include "kernels/kernels.hpp"

namespace fastdigits {
namespace {

constexpr size_t block_values = size_t{1} << 18;

template <class T>
bool narrow_integers(const T* values, size_t size, uint8_t* bytes) {
  T all_bits = 0;
  for (size_t i = 0; i < size; ++i) {
    bytes[i] = static_cast<uint8_t>(values[i]);
    all_bits |= values[i];
  }
  return (all_bits >> 8) == 0;
}

template <class T>
bool narrow_blocks(MatrixView<const T> samples, bool (*narrow)(const T*, size_t, uint8_t*),
                   uint8_t* bytes) {
  // Most arrays that are not bytes show it at once.
  if (samples.rows > 0 && !narrow(samples.data, samples.columns, bytes)) return false;
  std::atomic<bool> lossless{true};
  parallel_for(samples.rows * samples.columns, block_values, [&](Block block) {
    if (lossless && !narrow(samples.data + block.first, block.count, bytes + block.first)) {
      lossless = false;
    }
  });
  return lossless;
}

}  // namespace

std::optional<size_t> first_non_finite_row(const Samples& samples) {
  return std::visit(
      []<class T>(MatrixView<const T> view) -> std::optional<size_t> {
        const auto all_finite = active_kernels().rows<T>().all_finite;
        std::atomic<bool> clean{true};
        parallel_for(view.rows * view.columns, block_values, [&](Block block) {
          if (!all_finite(view.data + block.first, block.count)) clean = false;
        });
        for (size_t row = 0; !clean && row < view.rows; ++row) {
          if (!all_finite(view.row(row), view.columns)) return row;
        }
        return std::nullopt;
      },
      samples);
}

bool narrow_to_bytes(const Samples& samples, uint8_t* bytes) {
  return std::visit(
      [&]<class T>(MatrixView<const T> view) {
        return narrow_blocks(view, active_kernels().rows<T>().narrow, bytes);
      },
      samples);
}

bool narrow_to_bytes(MatrixView<const int64_t> samples, uint8_t* bytes) {
  return narrow_blocks(samples, narrow_integers<int64_t>, bytes);
}

bool narrow_to_bytes(MatrixView<const int32_t> samples, uint8_t* bytes) {
  return narrow_blocks(samples, narrow_integers<int32_t>, bytes);
}

}  // namespace fastdigits
