// The checks on either side of the scan: between boxes before it, and between byte rows after it.
#pragma once

#include "kernels/loops/power.hpp"
#include "kernels/scan.hpp"

namespace fastdigits {
namespace {

// `next` is the row that will be read after this one.
template <class Norm>
[[gnu::always_inline]] inline uint64_t byte_distance(const uint8_t* a, const uint8_t* b,
                                                     size_t size, const uint8_t* next) {
  using Op = typename Norm::ByteOp;
  using Sum = Vector<typename Op::Word>;
  constexpr size_t piece = 65536;  // 255 * 255 * 65536 < 2^32
  uint64_t total = 0;
  if (size < sizeof(Sum)) {
    for (size_t i = 0; i < size; ++i) total += static_cast<uint64_t>(Norm::power(a[i] - b[i]));
    return total;
  }
  for (size_t first = 0; first < size; first += piece) {
    const size_t end = lesser(first + piece, size);
    Sum sum{};
    size_t i = first;
#pragma GCC unroll 2
    for (; i + sizeof(Sum) <= end; i += sizeof(Sum)) {
      __builtin_prefetch(next + i);
      sum = Op::step(sum, load<Sum>(a + i), load<Sum>(b + i));
    }
    __builtin_prefetch(next + end - 1);
    if (i < end) {  // read the last whole vector again, and blank what has been counted
      static constexpr uint64_t ones = ~uint64_t{0};
      static constexpr uint64_t ramp[16] = {0,    0,    0,    0,    0,    0,    0,    0,
                                            ones, ones, ones, ones, ones, ones, ones, ones};
      const auto fresh = load<Sum>(reinterpret_cast<const char*>(ramp + 8) - sizeof(Sum) + end - i);
      sum = Op::step(sum, load<Sum>(a + end - sizeof(Sum)) & fresh,
                     load<Sum>(b + end - sizeof(Sum)) & fresh);
    }
    total += add_lanes<typename Op::Word>(sum);
  }
  return total;
}

template <class Norm>
void byte_distances(const uint8_t* query, const uint8_t* matrix, size_t columns,
                    const uint32_t* rows, size_t count, uint64_t* out) {
  for (size_t i = 0; i < count; ++i) {
    out[i] = byte_distance<Norm>(query, matrix + rows[i] * columns, columns,
                                 matrix + rows[lesser(i + 2, count - 1)] * columns);
  }
}

template <class Norm>
void pair_distances(const BytePair* pairs, size_t count, size_t columns, uint64_t* out) {
  const size_t ahead = 2 + 1024 / (columns + 64);
  for (size_t i = 0; i < count; ++i) {
    out[i] = byte_distance<Norm>(pairs[i].query, pairs[i].reference, columns,
                                 pairs[lesser(i + ahead, count - 1)].reference);
  }
}

template <class Norm>
void box_gaps(const float* low, const float* high, const BoxList& boxes, float* __restrict out) {
  const size_t count = boxes.count;
  for (size_t box = 0; box < count; ++box) out[box] = 0;
  for (size_t axis = 0; axis < boxes.axes; ++axis) {
    const float* lows = boxes.low + axis * count;
    const float* highs = boxes.high + axis * count;
    for (size_t box = 0; box < count; ++box) {
      out[box] +=
          Norm::power(greater(greater(lows[box] - high[axis], low[axis] - highs[box]), 0.0F));
    }
  }
}

}  // namespace
}  // namespace fastdigits
