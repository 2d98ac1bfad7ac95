// Statistics of small samples, for choices that affect speed and never results.
#pragma once

#include <algorithm>
#include <vector>

#include "base/matrix.hpp"

namespace fastdigits {

// Small searches cannot afford a large sample.
constexpr size_t sample_size(size_t rows, size_t most) {
  return std::clamp<size_t>(rows / 16, 64, most);
}

template <class T>
T quantile(std::vector<T> values, double fraction) {
  const auto nth = values.begin() +
                   static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

}  // namespace fastdigits
