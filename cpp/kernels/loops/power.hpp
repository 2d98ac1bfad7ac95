// What sets the two norms apart, for scalars and vectors alike.
#pragma once

#include "kernels/loops/tile.hpp"

namespace fastdigits {
namespace {

template <class T, class V>
[[gnu::always_inline]] inline T add_lanes(V vector) {
  if constexpr (sizeof(V) == 2 * sizeof(T)) {
    return vector[0] + vector[1];
  } else {
    using Half = typename VectorOf<T, sizeof(V) / 2>::Type;
    return add_lanes<T>(load<Half>(&vector) +
                        load<Half>(reinterpret_cast<const char*>(&vector) + sizeof(Half)));
  }
}

struct Squared {
  using ByteOp = ByteSquaredDifference;
  static constexpr bool is_squared = true;

  template <class V>
  static V power(V difference) {
    return difference * difference;
  }
};

struct Absolute {
  using ByteOp = ByteDifference;
  static constexpr bool is_squared = false;

  template <class V>
  static V power(V difference) {
    return greater(difference, -difference);
  }
};

}  // namespace
}  // namespace fastdigits
