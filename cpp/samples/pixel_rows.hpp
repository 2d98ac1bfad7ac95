// The common case of a text table, in which every cell is a small whole number. General parsers
// spend most of their time on what such a cell might have been.
#pragma once

#include <span>
#include <string>

#include "base/matrix.hpp"

namespace fastdigits {

// Fills a row of `out` from each line. Returns false unless every line has out.columns cells, each
// of 1 to 9 digits with no leading zero, so that the text can be recovered from the number.
bool parse_pixel_rows(std::span<const std::string> lines, char delimiter, MatrixView<uint32_t> out);

}  // namespace fastdigits
