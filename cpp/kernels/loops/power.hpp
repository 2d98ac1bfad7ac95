// What sets the two norms apart, for scalars and vectors alike.
#pragma once

#include "kernels/loops/tile.hpp"

namespace fastdigits {
namespace {

struct Squared {
  using ByteOp = ByteSquaredDifference;

  template <class V>
  static V power(V difference) {
    return difference * difference;
  }
};

struct Absolute {
  using ByteOp = ByteDifference;

  template <class V>
  static V power(V difference) {
    return greater(difference, -difference);
  }
};

}  // namespace
}  // namespace fastdigits
