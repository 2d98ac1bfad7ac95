#include "samples/pixel_rows.hpp"

#include <atomic>

#include "base/parallel.hpp"

namespace fastdigits {
namespace {

bool parse_line(const std::string& line, char delimiter, std::span<uint32_t> cells) {
  const auto digit = [&](size_t at) { return static_cast<uint32_t>(line[at] - '0'); };
  size_t at = 0;
  for (uint32_t& cell : cells) {
    if (at >= line.size() || digit(at) > 9) return false;
    uint32_t value = digit(at++);
    // The string's final NUL is no digit, and so ends the last cell.
    for (; value != 0 && value < 100'000'000 && digit(at) <= 9; ++at)
      value = 10 * value + digit(at);
    if (at < line.size() && line[at] != delimiter) return false;
    cell = value;
    ++at;
  }
  return at == line.size() + 1;
}

}  // namespace

bool parse_pixel_rows(std::span<const std::string> lines, char delimiter,
                      MatrixView<uint32_t> out) {
  std::atomic<bool> plain{true};
  parallel_for(lines.size(), 1 + 65536 / (out.columns + 1), [&](Block block) {
    for (size_t row = block.first; plain && row < block.end(); ++row) {
      if (!parse_line(lines[row], delimiter, {out.row(row), out.columns})) plain = false;
    }
  });
  return plain;
}

}  // namespace fastdigits
