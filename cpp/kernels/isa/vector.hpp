// The compiler's vector types, and the few helpers that every instruction set shares.
//
// Everything under isa/ and loops/ lives in an anonymous namespace and calls no inline library
// function: the linker could otherwise hand an AVX2 copy of it to code that runs on any CPU.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fastdigits {
namespace {

using std::size_t;

template <class T, size_t Bytes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using)
};

// memcpy would do, but GCC then keeps an integer copy of each float vector, and spills a full tile.
template <class V>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  V value;
};

template <class V>
[[gnu::always_inline]] inline V load(const void* source) {
  return static_cast<const Unaligned<V>*>(source)->value;
}

template <class V>
[[gnu::always_inline]] inline void store(void* target, V value) {
  static_cast<Unaligned<V>*>(target)->value = value;
}

template <class V, class T>
[[gnu::always_inline]] inline V splat(T value) {
  return value - V{};  // unlike adding zero, this keeps -0.0 and so compiles to a bare broadcast
}

template <class T>
[[gnu::always_inline]] inline T lesser(T a, T b) {
  return a < b ? a : b;
}

template <class T>
[[gnu::always_inline]] inline T greater(T a, T b) {
  return a > b ? a : b;
}

}  // namespace
}  // namespace fastdigits
