// A sketch maps rows of bytes to coordinates that are never further apart than the rows.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "neighbors/metric.hpp"

namespace fastdigits {

using RowList = std::span<const uint32_t>;

// The width of the small sketch by which rows are sorted into leaves.
constexpr size_t guide_width = code_width_step;

class Sketch {
 public:
  explicit Sketch(size_t width) : width_(round_up(width, code_width_step)) {}
  virtual ~Sketch() = default;

  size_t width() const { return width_; }

  // Writes width() coordinates for each listed row.
  virtual void apply(ByteMatrix bytes, RowList rows, float* out) const = 0;

  std::vector<float> coordinates(ByteMatrix bytes, RowList rows) const {
    std::vector<float> out(rows.size() * width_);
    apply(bytes, rows, out.data());
    return out;
  }

 private:
  size_t width_;
};

using SketchPointer = std::shared_ptr<const Sketch>;

// A guide, and alternatives for the scan.
struct SketchFamily {
  SketchPointer guide;
  std::vector<SketchPointer> choices;
};

// Every feature, guided by those that vary most in the sample.
SketchFamily feature_sketches(ByteMatrix bytes, RowList sample);

// For L2: leading principal coordinates, and the length of what they leave out.
SketchFamily principal_sketches(ByteMatrix bytes, RowList sample, std::span<const size_t> widths,
                                const Kernels& kernels);

// For L1: sums over disjoint groups of features that rise and fall together.
SketchFamily group_sketches(ByteMatrix bytes, RowList sample, std::span<const size_t> widths,
                            const Kernels& kernels);

}  // namespace fastdigits
