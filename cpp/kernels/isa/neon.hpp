// Any 64-bit Arm CPU.
#pragma once

#include "kernels/isa/neon_common.hpp"

namespace fastdigits {
namespace {

constexpr const char* isa_name = "neon";

inline Words add_unsigned_products(Words sum, uint8x16_t a, uint8x16_t b) {
  const uint32x4_t low = vpaddlq_u16(vmull_u8(vget_low_u8(a), vget_low_u8(b)));
  const uint32x4_t high = vpaddlq_u16(vmull_high_u8(a, b));
  return sum + Words(vpaddq_u32(low, high));
}

// Two products fit in 16 bits: 2 * 127 * 127 < 2^15.
inline Words add_signed_products(Words sum, int8x16_t a, int8x16_t b) {
  const int16x8_t pairs = vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b));
  return Words(vpadalq_s16(int32x4_t(sum), pairs));
}

inline Words add_bytes(Words sum, uint8x16_t bytes) { return vpadalq_u16(sum, vpaddlq_u8(bytes)); }

}  // namespace
}  // namespace fastdigits
