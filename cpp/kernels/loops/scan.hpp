#pragma once

#include "kernels/loops/codes.hpp"

namespace fastdigits {
namespace {

static_assert(tile_rows <= max_scan_queries);

// Compares one query's scores for a panel with its limit, while they are still in registers.
template <size_t Vectors>
[[gnu::always_inline]] inline void report(const Words (&scores)[Vectors], int32_t limit,
                                          size_t first_row, LeafScores& out) {
  uint64_t bits = 0;
#pragma GCC unroll 8
  for (size_t vector = 0; vector < Vectors; ++vector) {
    store(out.score + first_row + vector * lanes<int32_t>, scores[vector]);
    bits |= uint64_t{at_most(Vector<int32_t>(scores[vector]), splat<Vector<int32_t>>(limit))}
            << (vector * lanes<int32_t>);
  }
  __builtin_memcpy(reinterpret_cast<char*>(out.within_limit) + first_row / 8, &bits,
                   Vectors * lanes<int32_t> / 8);
}

template <class Op>
[[gnu::always_inline]] inline Words widen(Words sum) {
  if constexpr (Op::sums_halves) {
    return Op::widen(sum);
  } else {
    return sum;
  }
}

template <size_t Rows>
[[gnu::noinline]] void scan_l2_tile(const uint32_t* const* queries, const int32_t* limits,
                                    const uint32_t* leaf, size_t rows, size_t width,
                                    LeafScores* __restrict out) {
  constexpr size_t panel_width = panel_rows<CodeDot>;
  const size_t words = width / 4;
  const size_t run_words = dot_run(width) / 4;
  const size_t row_words = l2_words(width);
  for (size_t first = 0; first < rows; first += panel_width) {
    const uint32_t* panel = leaf + first * row_words;
    for (size_t step = 0, run = 0; step < words; step += run_words, ++run) {
      Tile<CodeDot, Rows, tile_vectors> tile;
      tile.each(
          [&](Words& sum, size_t row, size_t) { sum = splat<Words>(queries[row][words + run]); });
      tile.accumulate([&](size_t row, size_t word) { return queries[row] + word; }, panel,
                      panel_width, step, lesser(step + run_words, words));
#pragma GCC unroll 8
      for (size_t row = 0; row < Rows; ++row) {
        const void* so_far = run == 0 ? static_cast<const void*>(panel + words * panel_width)
                                      : out[row].score + first;
        Words scores[tile_vectors];
#pragma GCC unroll 8
        for (size_t vector = 0; vector < tile_vectors; ++vector) {
          scores[vector] = load<Words>(static_cast<const char*>(so_far) + vector * sizeof(Words)) -
                           widen<CodeDot>(tile.sums[row][vector]);
        }
        report(scores, limits[row], first, out[row]);
      }
    }
  }
}

template <class Op, size_t Rows>
[[gnu::noinline]] void scan_l1_tile(const uint32_t* const* queries, const int32_t* limits,
                                    const uint32_t* leaf, size_t rows, size_t width,
                                    LeafScores* __restrict out) {
  using Word = typename Op::Word;
  constexpr size_t word_span = sizeof(Word) / sizeof(uint32_t);
  for (size_t first = 0; first < rows; first += panel_rows<Op>) {
    Tile<Op, Rows, tile_vectors> tile{};
    tile.accumulate([&](size_t row, size_t word) { return queries[row] + word * word_span; },
                    reinterpret_cast<const Word*>(leaf + first * l1_words(width)), panel_rows<Op>,
                    0, width / sizeof(Word));
#pragma GCC unroll 8
    for (size_t row = 0; row < Rows; ++row) {
      Words scores[tile_vectors / word_span];
#pragma GCC unroll 8
      for (size_t vector = 0; vector < tile_vectors / word_span; ++vector) {
        if constexpr (word_span == 2) {
          scores[vector] = Op::narrow(tile.sums[row][2 * vector], tile.sums[row][2 * vector + 1]);
        } else {
          scores[vector] = tile.sums[row][vector];
        }
      }
      report(scores, limits[row], first, out[row]);
    }
  }
}

template <class Norm>
void scan_leaf(const uint32_t* const* queries, const int32_t* limits, size_t query_count,
               const uint32_t* leaf, size_t rows, size_t width, LeafScores* out) {
  with_count<tile_rows>(query_count, [&](auto count) {
    if constexpr (Norm::is_squared) {
      scan_l2_tile<decltype(count)::value>(queries, limits, leaf, rows, width, out);
    } else {
      scan_l1_tile<ByteDifference, decltype(count)::value>(queries, limits, leaf, rows, width, out);
    }
  });
}

// `next` is the row that will be read after this one.
template <class Norm>
uint64_t byte_distance(const uint8_t* a, const uint8_t* b, size_t size, const uint8_t* next) {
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

constexpr ScanKernels l2_scan_kernels{
    .max_code = CodeDot::max_code,
    // Rounding adds at most sqrt(32) / 2 to a norm, and 181 * 181 < 2^15.
    .max_half_norm = CodeDot::sums_halves ? 178.0F : 1e3F,
    .tile_queries = tile_rows,
    .encode = encode<Squared, CodeDot::max_code>,
    .packed_words = l2_words,
    .pack_query = pack_l2_query,
    .pack_reference = pack_l2_reference,
    .scan = scan_leaf<Squared>,
    .byte_distances = byte_distances<Squared>,
    .box_gaps = box_gaps<Squared>,
};

constexpr ScanKernels l1_scan_kernels{
    .max_code = 127,
    .max_half_norm = 0,
    .tile_queries = tile_rows,
    .encode = encode<Absolute, 127>,
    .packed_words = l1_words,
    .pack_query = pack_l1_query,
    .pack_reference = pack_l1_reference,
    .scan = scan_leaf<Absolute>,
    .byte_distances = byte_distances<Absolute>,
    .box_gaps = box_gaps<Absolute>,
};

}  // namespace
}  // namespace fastdigits
