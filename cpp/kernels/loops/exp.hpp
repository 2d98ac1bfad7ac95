// The exponential of a vector, to within a few units in the last place.
#pragma once

#include "kernels/loops/tile.hpp"

namespace fastdigits {
namespace {

template <class T>
struct FloatFormat;

// ln 2 is split so that its first part times any exponent is exact.
template <>
struct FloatFormat<float> {
  using Bits = uint32_t;
  static constexpr int fraction_bits = 23;
  static constexpr int series_terms = 7;
  static constexpr float negligible = -60;
  static constexpr float ln2_high = 0x1.62e4p-1F;
  static constexpr float ln2_low = 0x1.7f7d1cp-20F;
};

template <>
struct FloatFormat<double> {
  using Bits = uint64_t;
  static constexpr int fraction_bits = 52;
  static constexpr int series_terms = 13;
  static constexpr double negligible = -600;
  static constexpr double ln2_high = 0x1.62e42feep-1;
  static constexpr double ln2_low = 0x1.a39ef35793c76p-33;
};

// The Taylor series of exp from term `Term` on, divided by that term's power of x.
template <class T, int Term = 0, uint64_t Factorial = 1>
[[gnu::always_inline]] inline Vector<T> exp_series(Vector<T> x) {
  const auto coefficient = splat<Vector<T>>(static_cast<T>(1.0 / Factorial));
  if constexpr (Term == FloatFormat<T>::series_terms) {
    return coefficient;
  } else {
    return multiply_add(exp_series<T, Term + 1, Factorial*(Term + 1)>(x), x, coefficient);
  }
}

// exp(value - top), for value <= top. Equal infinities give 1, and NaN gives NaN. Negligible
// results become 0 well above the denormal range, where later products would be very slow.
template <class V>
[[gnu::always_inline]] inline V exp_below(V value, V top) {
  using T = decltype(value[0] + 0);
  using Format = FloatFormat<T>;
  using Bits = Vector<typename Format::Bits>;
  // Adding this rounds to a whole number, which is left in the lowest bits.
  constexpr auto rounder = static_cast<T>(uint64_t{3} << (Format::fraction_bits - 1));
  constexpr auto log2_e = static_cast<T>(1.4426950408889634);

  const V x = value == top ? V{} : value - top;
  const V rounded = multiply_add(x, splat<V>(log2_e), splat<V>(rounder));
  const V exponent = rounded - rounder;
  const V rest = multiply_add(exponent, splat<V>(-Format::ln2_low),
                              multiply_add(exponent, splat<V>(-Format::ln2_high), x));
  const V power_of_two = V((Bits(rounded) << Format::fraction_bits) + Bits(splat<V>(T{1})));
  const auto negligible = x < Format::negligible;
  return negligible ? V{} : exp_series<T>(rest) * (negligible ? V{} : power_of_two);
}

}  // namespace
}  // namespace fastdigits
