// Making and packing the scan's codes.
//
// A leaf is a series of panels, each as wide as the tile. A panel holds word 0 of each of its rows,
// then word 1, and so on; for L2, half of each row's squared norm comes last. An L2 query ends with
// the value that each run's sum starts from, which undoes the offset of the references.
#pragma once

#include "kernels/loops/power.hpp"
#include "kernels/scan.hpp"

namespace fastdigits {
namespace {

template <class Op>
constexpr size_t panel_rows = tile_vectors * lanes<typename Op::Word>;

constexpr bool in_high_half(size_t position) { return (position & 2) != 0; }

// Pulls each half of a run back onto its ball, if it lies outside.
[[gnu::always_inline]] inline void cap_half_norms(float* run, size_t size, float max_norm) {
  Vector<float> squares{};
  for (size_t i = 0; i < size; i += lanes<float>) {
    squares += Squared::power(load<Vector<float>>(run + i));
  }
  float halves[2] = {};
  for (size_t lane = 0; lane < lanes<float>; ++lane) halves[in_high_half(lane)] += squares[lane];
  if (greater(halves[0], halves[1]) <= max_norm * max_norm) return;
  Vector<float> factors{};
  for (float& half : halves) half = lesser(max_norm / __builtin_sqrtf(half), 1.0F);
  for (size_t lane = 0; lane < lanes<float>; ++lane) factors[lane] = halves[in_high_half(lane)];
  for (size_t i = 0; i < size; i += lanes<float>)
    store(run + i, load<Vector<float>>(run + i) * factors);
}

template <class Norm, int MaxCode>
float encode(const float* coordinates, const CodeFormat& format, int8_t* __restrict code) {
  using Floats = Vector<float>;
  constexpr float rounder = 0x1.8p23F;  // adding it drops the fraction
  const auto limit = splat<Floats>(static_cast<float>(MaxCode));
  double error = 0;
  const auto encode_run = [&](size_t first, size_t size) __attribute__((always_inline)) {
    alignas(64) float run[code_run];
    for (size_t i = 0; i < size; i += lanes<float>) {
      const Floats offset =
          load<Floats>(coordinates + first + i) - load<Floats>(format.centre + first + i);
      store(run + i, lesser(greater(offset * format.scale, -limit), limit));
    }
    if constexpr (Norm::is_squared) cap_half_norms(run, size, format.max_half_norm);
    Floats errors{};
    for (size_t i = 0; i < size; i += lanes<float>) {
      const auto exact = load<Floats>(run + i);
      const Floats rounded = (exact + rounder) - rounder;
      errors += Norm::power(exact - rounded);
      store(run + i, rounded);
    }
    for (size_t i = 0; i < size; ++i) code[first + i] = static_cast<int8_t>(run[i]);
    error += add_lanes<float>(errors);
  };
  size_t first = 0;
  for (; first + code_run <= format.width; first += code_run) encode_run(first, code_run);
  if (first < format.width) encode_run(first, format.width - first);
  return static_cast<float>(error);
}

// Adds `offset` to each byte of a word, with no carry between bytes.
template <class Word>
Word offset_word(const int8_t* code, int offset) {
  using Bytes = typename VectorOf<uint8_t, sizeof(Word)>::Type;
  return Word(load<Bytes>(code) + static_cast<uint8_t>(offset));
}

// Returns the address of the row's first word.
template <class Op>
typename Op::Word* pack_into_panel(const int8_t* code, size_t width, int offset, size_t row,
                                   size_t words_per_row, uint32_t* leaf) {
  using Word = typename Op::Word;
  constexpr size_t rows = panel_rows<Op>;
  Word* column = reinterpret_cast<Word*>(leaf + row / rows * rows * words_per_row) + row % rows;
  for (size_t word = 0; word < width / sizeof(Word); ++word) {
    store(column + word * rows, offset_word<Word>(code + word * sizeof(Word), offset));
  }
  return column;
}

inline int32_t half_squared_norm(const int8_t* code, size_t width) {
  int32_t total = 0;
  for (size_t i = 0; i < width; ++i) total += code[i] * code[i];
  return total / 2;
}

// Only 16-bit sums need to be cut into runs.
constexpr size_t dot_run(size_t width) { return CodeDot::sums_halves ? code_run : width; }

size_t l2_words(size_t width) { return width / 4 + (width + dot_run(width) - 1) / dot_run(width); }

int32_t pack_l2_query(const int8_t* code, size_t width, uint32_t* packed) {
  __builtin_memcpy(packed, code, width);
  uint32_t* starts = packed + width / 4;
  for (size_t first = 0; first < width; first += dot_run(width)) {
    uint32_t halves[2] = {};
    for (size_t i = first; i < lesser(first + dot_run(width), width); i += 4) {
      halves[0] -= static_cast<uint32_t>(CodeDot::right_offset * (code[i] + code[i + 1]));
      halves[1] -= static_cast<uint32_t>(CodeDot::right_offset * (code[i + 2] + code[i + 3]));
    }
    *starts++ =
        CodeDot::sums_halves ? (halves[0] & 0xffff) | (halves[1] << 16) : halves[0] + halves[1];
  }
  return half_squared_norm(code, width);
}

void pack_l2_reference(const int8_t* code, size_t width, size_t row, uint32_t* leaf) {
  uint32_t* column =
      pack_into_panel<CodeDot>(code, width, CodeDot::right_offset, row, l2_words(width), leaf);
  column[width / 4 * panel_rows<CodeDot>] = static_cast<uint32_t>(half_squared_norm(code, width));
}

size_t l1_words(size_t width) { return width / 4; }

int32_t pack_l1_query(const int8_t* code, size_t width, uint32_t* packed) {
  for (size_t word = 0; word < width / 4; ++word) {
    packed[word] = offset_word<uint32_t>(code + word * 4, 128);
  }
  return 0;
}

void pack_l1_reference(const int8_t* code, size_t width, size_t row, uint32_t* leaf) {
  pack_into_panel<ByteDifference>(code, width, 128, row, l1_words(width), leaf);
}

}  // namespace
}  // namespace fastdigits
