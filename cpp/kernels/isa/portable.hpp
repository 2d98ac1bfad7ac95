// Any CPU, through the compiler's vector types. With sixteen_bytes.hpp, also the plain statement
// of what each instruction set's header provides.
//
// A byte operation splits a vector into lanes of one Word each, and `step` adds to each lane of
// the sum a function of the bytes in that lane of its operands.
#pragma once

#include "kernels/isa/sixteen_bytes.hpp"

namespace fastdigits {
namespace {

constexpr const char* isa_name = "portable";

// The register tile: rows of the left operand by vectors of the right.
constexpr size_t tile_rows = 4;
constexpr size_t tile_vectors = 2;

template <class V>
V multiply_add(V a, V b, V sum) {
  return a * b + sum;
}

// One bit for each lane in which a <= b.
inline uint32_t at_most(Vector<int32_t> a, Vector<int32_t> b) {
  const auto bits = (a <= b) & Vector<int32_t>{1, 2, 4, 8};
  return static_cast<uint32_t>(bits[0] | bits[1] | bits[2] | bits[3]);
}

// Adds the two 16-bit halves of each lane.
inline Words add_halves(Vector<uint16_t> halves) {
  return (Words(halves) & 0xffff) + (Words(halves) >> 16);
}

inline Vector<uint16_t> low_bytes(Words words) { return Vector<uint16_t>(words) & 0xff; }
inline Vector<uint16_t> high_bytes(Words words) { return Vector<uint16_t>(words) >> 8; }

inline Words absolute_differences(Words a, Words b) {
  const auto x = Vector<uint8_t>(a);
  const auto y = Vector<uint8_t>(b);
  return Words(greater(x, y) - lesser(x, y));
}

// Exact products of unsigned bytes.
struct ByteDot {
  using Word = uint32_t;
  using Left = uint8_t;  // how each operand's values are stored in a word
  using Right = uint8_t;
  static constexpr int left_offset = 0;  // subtracted from the left values when they are stored

  static Words step(Words sum, Words a, Words b) {
    return sum + add_halves(low_bytes(a) * low_bytes(b)) +
           add_halves(high_bytes(a) * high_bytes(b));
  }
};

// Products of signed codes.
struct CodeDot {
  using Word = uint32_t;
  static constexpr int max_code = 127;
  static constexpr int right_offset = 0;     // added to the right codes when they are stored
  static constexpr bool sums_halves = true;  // in two 16-bit sums for each lane, not one of 32 bits

  static Words step(Words sum, Words a, Words b) {
    using Halves = Vector<uint16_t>;
    const auto high = [](Halves v) { return Halves(Vector<int16_t>(v) >> 8); };
    return Words(Halves(sum) + high(Halves(a) << 8) * high(Halves(b) << 8) +
                 high(Halves(a)) * high(Halves(b)));
  }

  // Turns a run's sums into one signed 32-bit sum for each lane.
  static Words widen(Words sum) {
    return Words((Vector<int32_t>(sum << 16) >> 16) + (Vector<int32_t>(sum) >> 16));
  }
};

// Absolute differences of unsigned bytes.
struct ByteDifference {
  using Word = uint32_t;

  static Words step(Words sum, Words a, Words b) {
    const Words difference = absolute_differences(a, b);
    return sum + add_halves(low_bytes(difference) + high_bytes(difference));
  }
};

// Squared differences of unsigned bytes.
struct ByteSquaredDifference {
  using Word = uint32_t;

  static Words step(Words sum, Words a, Words b) {
    const Words difference = absolute_differences(a, b);
    return ByteDot::step(sum, difference, difference);
  }
};

}  // namespace
}  // namespace fastdigits
