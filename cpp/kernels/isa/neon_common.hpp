// What the two Arm instruction sets share. See portable.hpp for what each name means.
#pragma once

#include <arm_neon.h>

#include "kernels/isa/sixteen_bytes.hpp"

namespace fastdigits {
namespace {

constexpr size_t tile_rows = 4;
constexpr size_t tile_vectors = 4;

inline Vector<float> multiply_add(Vector<float> a, Vector<float> b, Vector<float> sum) {
  return vfmaq_f32(sum, a, b);
}

inline Vector<double> multiply_add(Vector<double> a, Vector<double> b, Vector<double> sum) {
  return vfmaq_f64(sum, a, b);
}

inline uint32_t at_most(Vector<int32_t> a, Vector<int32_t> b) {
  return vaddvq_u32(Words(a <= b) & Words{1, 2, 4, 8});
}

// Each lane gains the products of its four bytes. Defined by the header that includes this one.
inline Words add_unsigned_products(Words sum, uint8x16_t a, uint8x16_t b);
inline Words add_signed_products(Words sum, int8x16_t a, int8x16_t b);
inline Words add_bytes(Words sum, uint8x16_t bytes);

struct ByteDot {
  using Word = uint32_t;
  using Left = uint8_t;
  using Right = uint8_t;
  static constexpr int left_offset = 0;

  static Words step(Words sum, Words a, Words b) {
    return add_unsigned_products(sum, uint8x16_t(a), uint8x16_t(b));
  }
};

struct CodeDot {
  using Word = uint32_t;
  static constexpr int max_code = 127;
  static constexpr int right_offset = 0;
  static constexpr bool sums_halves = false;

  static Words step(Words sum, Words a, Words b) {
    return add_signed_products(sum, int8x16_t(a), int8x16_t(b));
  }
};

struct ByteDifference {
  using Word = uint32_t;

  static Words step(Words sum, Words a, Words b) {
    return add_bytes(sum, vabdq_u8(uint8x16_t(a), uint8x16_t(b)));
  }
};

struct ByteSquaredDifference {
  using Word = uint32_t;

  static Words step(Words sum, Words a, Words b) {
    const uint8x16_t difference = vabdq_u8(uint8x16_t(a), uint8x16_t(b));
    return add_unsigned_products(sum, difference, difference);
  }
};

}  // namespace
}  // namespace fastdigits
