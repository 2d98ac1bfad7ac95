// What the instruction sets with 16-byte vectors share. None of it needs an intrinsic.
#pragma once

#include "kernels/isa/vector.hpp"

namespace fastdigits {
namespace {

template <class T>
using Vector = typename VectorOf<T, 16>::Type;
using Words = Vector<uint32_t>;

template <class T>
Vector<double> to_doubles(const T* values) {
  return Vector<double>{static_cast<double>(values[0]), static_cast<double>(values[1])};
}

// The lowest byte of each lane.
inline void store_low_bytes(uint8_t* bytes, Vector<double> values) {
  bytes[0] = Vector<uint8_t>(values)[0];
  bytes[1] = Vector<uint8_t>(values)[8];
}

// Products of signed 16-bit values, two to a lane. It has a `step` only where that beats float32.
struct ShortDot {
  static constexpr bool exists = false;
};

}  // namespace
}  // namespace fastdigits
