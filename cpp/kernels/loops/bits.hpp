#pragma once

#include "kernels/isa/vector.hpp"

namespace fastdigits {
namespace {

// Lists `first` plus the position of each bit, and returns the end of the list. Writing four at a
// time, needed or not, avoids a branch that could not be predicted.
[[gnu::always_inline]] inline uint32_t* list_bits(uint64_t bits, size_t first, uint32_t* out) {
  uint32_t* end = out + __builtin_popcountll(bits);
  do {
    for (size_t i = 0; i < 4; ++i, bits &= bits - 1) {
      *out++ = static_cast<uint32_t>(first) +
               static_cast<uint32_t>(__builtin_ctzll(bits | uint64_t{1} << 63));
    }
  } while (bits != 0);
  return end;
}

}  // namespace
}  // namespace fastdigits
