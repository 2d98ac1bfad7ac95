// Most inputs are small whole numbers, whose sums are exact in any order, so results must be equal.
// Arrays have no slack, so that AddressSanitizer sees any access past an end.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <tuple>
#include <vector>

#include "base/matrix.hpp"
#include "kernels/kernels.hpp"

namespace fastdigits {

// Sizes on both sides of every vector and tile width.
inline constexpr size_t awkward_sizes[] = {1, 2, 3, 5, 8, 15, 16, 17, 31, 33, 63, 64, 65, 131};

class Random {
 public:
  template <class T>
  std::vector<T> whole(size_t size, int low, int high) {
    std::vector<T> values(size);
    const auto choices = static_cast<uint32_t>(high - low + 1);
    for (T& value : values) value = static_cast<T>(low + static_cast<int>(engine_() % choices));
    return values;
  }

  std::vector<uint8_t> bytes(size_t size) { return whole<uint8_t>(size, 0, 255); }

  template <class T>
  std::vector<T> fractions(size_t size, int low, int high) {
    std::vector<T> values = whole<T>(size, low * 997, high * 997);
    for (T& value : values) value /= 997;
    return values;
  }

 private:
  std::minstd_rand engine_;
};

// term(0) + ... + term(size - 1)
template <class Term>
double sum_of(size_t size, const Term& term) {
  double total = 0;
  for (size_t i = 0; i < size; ++i) total += term(i);
  return total;
}

inline double power(double difference, bool squared) {
  return squared ? difference * difference : std::abs(difference);
}

inline doctest::Approx near(double value, double tolerance) {
  return doctest::Approx(value).epsilon(tolerance);
}

}  // namespace fastdigits
