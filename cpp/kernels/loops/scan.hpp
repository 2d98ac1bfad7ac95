// Scores a leaf's codes against a few queries, and picks out the low scores.
#pragma once

#include "kernels/loops/bits.hpp"
#include "kernels/loops/codes.hpp"
#include "kernels/loops/distances.hpp"

namespace fastdigits {
namespace {

static_assert(tile_rows <= max_scan_queries);

template <class Op>
[[gnu::always_inline]] inline Words widen(Words sum) {
  if constexpr (Op::sums_halves) {
    return Op::widen(sum);
  } else {
    return sum;
  }
}

// Subtracts one run's dot products from the scores so far.
template <size_t Rows, class SoFar>
[[gnu::always_inline]] inline void score_run(const uint32_t* const* queries, const uint32_t* panel,
                                             size_t words, size_t run, size_t steps,
                                             const SoFar& so_far, int32_t* out) {
  Tile<CodeDot, Rows, tile_vectors> tile;
  tile.each([&](Words& sum, size_t row, size_t) { sum = splat<Words>(queries[row][words + run]); });
  const size_t first_step = run * code_run / 4;
  tile.accumulate([&](size_t row, size_t word) { return queries[row] + word; }, panel,
                  panel_rows<CodeDot>, first_step, first_step + steps);
  tile.each([&](const Words& sum, size_t row, size_t vector) {
    store(out + row * leaf_rows + vector * lanes<int32_t>,
          load<Words>(so_far(row) + vector * lanes<int32_t>) - widen<CodeDot>(sum));
  });
}

template <size_t Rows>
[[gnu::noinline]] void scan_l2_tile(const uint32_t* const* __restrict queries, const uint32_t* leaf,
                                    size_t rows, size_t width, int32_t* __restrict scores) {
  const size_t words = width / 4;
  const size_t run_words = dot_run(width) / 4;
  const size_t row_words = l2_words(width);
  for (size_t first = 0; first < rows; first += panel_rows<CodeDot>) {
    const uint32_t* panel = leaf + first * row_words;
    int32_t* out = scores + first;
    const auto half_norms = [&](size_t) { return panel + words * panel_rows<CodeDot>; };
    const auto earlier_runs = [&](size_t row) { return out + row * leaf_rows; };
    score_run<Rows>(queries, panel, words, 0, lesser(run_words, words), half_norms, out);
    for (size_t run = 1; run * run_words < words; ++run) {
      const size_t steps = lesser(run_words, words - run * run_words);
      score_run<Rows>(queries, panel, words, run, steps, earlier_runs, out);
    }
  }
}

template <class Op, size_t Rows>
[[gnu::noinline]] void scan_l1_tile(const uint32_t* const* __restrict queries, const uint32_t* leaf,
                                    size_t rows, size_t width, int32_t* __restrict scores) {
  using Word = typename Op::Word;
  constexpr size_t word_span = lanes<uint32_t> / lanes<Word>;
  for (size_t first = 0; first < rows; first += panel_rows<Op>) {
    Tile<Op, Rows, tile_vectors> tile;
    tile.each([](Vector<Word>& sum, size_t, size_t) { sum = Vector<Word>{}; });
    tile.accumulate([&](size_t row, size_t word) { return queries[row] + word * word_span; },
                    reinterpret_cast<const Word*>(leaf + first * l1_words(width)), panel_rows<Op>,
                    0, width / sizeof(Word));
    tile.each([&](const Vector<Word>& sum, size_t row, size_t vector) {
      int32_t* out = scores + row * leaf_rows + first + vector * lanes<Word>;
      if constexpr (word_span == 1) {
        store(out, sum);
      } else if (vector % 2 == 0) {
        store(out, Op::narrow(sum, tile.sums[row][vector + 1]));
      }
    });
  }
}

template <class Norm>
void scan_leaf(const uint32_t* const* queries, size_t query_count, const uint32_t* leaf,
               size_t rows, size_t width, LeafScores* out) {
  auto* scores = reinterpret_cast<int32_t*>(out);
  with_count<tile_rows>(query_count, [&](auto count) {
    if constexpr (Norm::is_squared) {
      scan_l2_tile<decltype(count)::value>(queries, leaf, rows, width, scores);
    } else {
      scan_l1_tile<ByteDifference, decltype(count)::value>(queries, leaf, rows, width, scores);
    }
  });
}

size_t select_scores(const LeafScores& scores, size_t rows, int32_t limit, uint32_t tag,
                     uint32_t* __restrict out) {
  uint32_t* next = out;
  for (size_t first = 0; first < rows; first += 64) {
    uint64_t bits = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < 64; i += lanes<int32_t>) {
      const auto some = load<Vector<int32_t>>(scores.of_row + first + i);
      bits |= uint64_t{at_most(some, splat<Vector<int32_t>>(limit))} << i;
    }
    if (rows - first < 64) bits &= (uint64_t{1} << (rows - first)) - 1;
    next = list_bits(bits, tag + first, next);
  }
  return static_cast<size_t>(next - out);
}

size_t list_near(const float* products, const float* limits, size_t count, float square,
                 uint32_t* __restrict out) {
  using V = Vector<float>;
  uint32_t* next = out;
  for (size_t first = 0; first < count; first += 64) {
    uint64_t bits = 0;
    for (size_t i = first; i < lesser(first + 64, count); i += lanes<float>) {
      const auto is_far = square - 2 * load<V>(products + i) > load<V>(limits + i);
      bits |= uint64_t{at_most(Vector<int32_t>{}, is_far)} << (i - first);
    }
    if (bits != 0) next = list_bits(bits, first, next);
  }
  return static_cast<size_t>(next - out);
}

int32_t limit_for(const LeafScores& scores, size_t rows, size_t count) {
  int32_t low = INT32_MAX;
  int32_t high = INT32_MIN;
  for (size_t i = 0; i < rows; ++i) {
    low = lesser(low, scores.of_row[i]);
    high = greater(high, scores.of_row[i]);
  }
  while (low < high) {
    const auto middle = static_cast<int32_t>((int64_t{low} + high) >> 1);
    uint32_t meeting = 0;
    for (size_t i = 0; i < rows; ++i) meeting += static_cast<uint32_t>(scores.of_row[i] <= middle);
    if (meeting < count) {
      low = middle + 1;
    } else {
      high = middle;
      if (meeting <= count + count / 2 + 2) break;
    }
  }
  return high;
}

constexpr ScanKernels l2_scan_kernels{
    .max_code = CodeDot::max_code,
    // Rounding adds at most sqrt(32) / 2 to a norm, and 181 * 181 < 2^15.
    .max_half_norm = CodeDot::sums_halves ? 178.0F : 1e3F,
    .max_deviation = CodeDot::sums_halves ? 27.5F : 127.0F,
    .speed = sizeof(Words) == 64 ? 2 : 1,  // wider vectors do little for rows that come from memory
    .tile_queries = tile_rows,
    .encode = encode<Squared, CodeDot::max_code>,
    .packed_words = l2_words,
    .pack_query = pack_l2_query,
    .pack_reference = pack_l2_reference,
    .scan = scan_leaf<Squared>,
    .select = select_scores,
    .limit_for = limit_for,
    .byte_distances = byte_distances<Squared>,
    .pair_distances = pair_distances<Squared>,
    .box_gaps = box_gaps<Squared>,
};

constexpr ScanKernels l1_scan_kernels{
    .max_code = 127,
    .max_half_norm = 0,
    .max_deviation = 127,
    .speed = 1,
    .tile_queries = tile_rows,
    .encode = encode<Absolute, 127>,
    .packed_words = l1_words,
    .pack_query = pack_l1_query,
    .pack_reference = pack_l1_reference,
    .scan = scan_leaf<Absolute>,
    .select = select_scores,
    .limit_for = limit_for,
    .byte_distances = byte_distances<Absolute>,
    .pair_distances = pair_distances<Absolute>,
    .box_gaps = box_gaps<Absolute>,
};

}  // namespace
}  // namespace fastdigits
