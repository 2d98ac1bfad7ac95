// Single passes over an input array, before any algorithm sees it.
#pragma once

#include <optional>

#include "base/matrix.hpp"

namespace fastdigits {

std::optional<size_t> first_non_finite_row(const Samples& samples);

// Copies the values as bytes. Stops early and returns false if one of them is not a byte.
bool narrow_to_bytes(const Samples& samples, uint8_t* bytes);
bool narrow_to_bytes(MatrixView<const int64_t> samples, uint8_t* bytes);
bool narrow_to_bytes(MatrixView<const int32_t> samples, uint8_t* bytes);

}  // namespace fastdigits
