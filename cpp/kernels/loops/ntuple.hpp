#pragma once

#include "kernels/loops/tile.hpp"
#include "kernels/loops/transpose.hpp"
#include "kernels/ntuple.hpp"

namespace fastdigits {
namespace {

template <class T>
void batch_to_columns(const T* const* rows, size_t features, T* columns) {
  transpose([&](size_t lane) { return rows[lane]; }, tuple_batch, features, columns);
}

void addresses_to_samples(const uint32_t* addresses, size_t tuples, uint32_t* by_sample) {
  transpose([&](size_t tuple) { return addresses + tuple * tuple_batch; }, tuples, tuple_batch,
            by_sample);
}

// Up to eight bits of an address, gathered in unsigned lanes as wide as the samples' own.
template <class T, class Digit>
[[gnu::always_inline]] inline void read_digit(const T* columns, const TupleBit<T>* bits,
                                              size_t count, Digit* digits) {
  constexpr size_t vectors = tuple_batch / lanes<T> < 4 ? tuple_batch / lanes<T> : 4;
  const auto all_on = static_cast<Digit>((1U << count) - 1);
  for (size_t lane = 0; lane < tuple_batch; lane += vectors * lanes<T>) {
    // Subtracts the bits that are off, since unsigned <= is cheaper than > on x86.
    Vector<Digit> off[vectors] = {};
    for (size_t bit = 0; bit < count; ++bit) {
      const T* column = columns + bits[bit].feature * tuple_batch + lane;
      const auto threshold = splat<Vector<T>>(bits[bit].threshold);
#pragma GCC unroll 4
      for (size_t v = 0; v < vectors; ++v) {  // a true comparison is -1
        off[v] += off[v] + Vector<Digit>(load<Vector<T>>(column + v * lanes<T>) <= threshold);
      }
    }
#pragma GCC unroll 4
    for (size_t v = 0; v < vectors; ++v) store(digits + lane + v * lanes<T>, off[v] + all_on);
  }
}

template <class T, class Digit>
void address_batch(const T* columns, const TupleBit<T>* bits, size_t tuples, size_t tuple_size,
                   uint32_t* addresses) {
  // In a large odd base, the same arithmetic is a polynomial hash.
  const uint32_t base = tuple_size <= exact_address_bits ? 256 : 0x2c9277b5;
  const size_t leading_bits = (tuple_size - 1) % 8 + 1;
  for (size_t tuple = 0; tuple < tuples; ++tuple, bits += tuple_size, addresses += tuple_batch) {
    Digit digits[tuple_batch];
    read_digit(columns, bits, leading_bits, digits);
    for (size_t lane = 0; lane < tuple_batch; ++lane) {
      addresses[lane] = static_cast<uint32_t>(digits[lane]);
    }
    for (size_t bit = leading_bits; bit < tuple_size; bit += 8) {
      read_digit(columns, bits + bit, 8, digits);
      for (size_t lane = 0; lane < tuple_batch; ++lane) {
        addresses[lane] = addresses[lane] * base + static_cast<uint32_t>(digits[lane]);
      }
    }
  }
}

// Spelling the lanes out compiles to one widening load; GCC splits __builtin_convertvector.
template <class Sums, size_t... Lane>
[[gnu::always_inline]] inline Sums load_widened(const int16_t* counters) {
  if constexpr (sizeof...(Lane) * sizeof(int32_t) < sizeof(Sums)) {
    return load_widened<Sums, Lane..., sizeof...(Lane)>(counters);
  } else {
    const auto narrow = load<typename VectorOf<int16_t, sizeof(Sums) / 2>::Type>(counters);
    return Sums{narrow[Lane]...};
  }
}

// Sums `count` classes, from Width to 2 * Width of them, as two vectors that overlap: rows then
// need no padding, and no load touches a cache line that the row does not.
template <size_t Width>
void add_classes(const SelectedRows& rows, size_t first, size_t count, int32_t* scores) {
  if constexpr (Width > 1) {
    if (count < Width) return add_classes<Width / 2>(rows, first, count, scores);
  }
  using Sums = typename VectorOf<int32_t, Width * sizeof(int32_t)>::Type;
  const size_t offset = count - Width;
  const int16_t* table = rows.counters + first;
  Sums head{};
  Sums tail{};
#pragma GCC unroll 4
  for (size_t i = 0; i < rows.tables; ++i, table += rows.table_size) {
    const int16_t* row = table + rows.slots[i * rows.slot_stride] * rows.classes;
    head += load_widened<Sums>(row);
    tail += load_widened<Sums>(row + offset);
  }
  head += load<Sums>(scores + first);
  tail += load<Sums>(scores + first + offset);
  store(scores + first, head);
  store(scores + first + offset, tail);
}

void add_selected_rows(const SelectedRows& rows, int32_t* scores) {
  constexpr size_t width = lanes<int32_t> < 8 ? lanes<int32_t> : 8;
  for (size_t first = 0; first < rows.classes; first += 2 * width) {
    add_classes<width>(rows, first, lesser(2 * width, rows.classes - first), scores);
  }
}

template <class T, class Digit>
constexpr AddressKernels<T> address_kernels{.to_columns = batch_to_columns<T>,
                                            .address = address_batch<T, Digit>};

constexpr NTupleKernels ntuple_kernels{
    .bytes = address_kernels<uint8_t, uint8_t>,
    .floats = address_kernels<float, uint32_t>,
    .doubles = address_kernels<double, uint64_t>,
    .to_samples = addresses_to_samples,
    .add_rows = add_selected_rows,
};

}  // namespace
}  // namespace fastdigits
