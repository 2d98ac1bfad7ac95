// 64-bit Arm with the byte dot product (Neoverse N1, Apple M1 and later).
#pragma once

#include "kernels/isa/neon_common.hpp"

namespace fastdigits {
namespace {

constexpr const char* isa_name = "neon_dotprod";

inline Words add_unsigned_products(Words sum, uint8x16_t a, uint8x16_t b) {
  return vdotq_u32(sum, a, b);
}

inline Words add_signed_products(Words sum, int8x16_t a, int8x16_t b) {
  return Words(vdotq_s32(int32x4_t(sum), a, b));
}

inline Words add_bytes(Words sum, uint8x16_t bytes) { return vdotq_u32(sum, bytes, vdupq_n_u8(1)); }

}  // namespace
}  // namespace fastdigits
