#pragma once

#include <cstdint>
#include <type_traits>

namespace fastdigits {

// Picks, of one kernel's three versions, the one that reads samples of type T.
template <class T>
const auto& for_element(const auto& bytes, const auto& floats, const auto& doubles) {
  if constexpr (std::is_same_v<T, uint8_t>) {
    return bytes;
  } else if constexpr (std::is_same_v<T, float>) {
    return floats;
  } else {
    return doubles;
  }
}

}  // namespace fastdigits
