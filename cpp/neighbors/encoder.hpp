// Rounds a sketch's coordinates to the scan's codes.
#pragma once

#include <algorithm>

#include "neighbors/sketch.hpp"

namespace fastdigits {

class Encoder {
 public:
  // Chooses a scale that suits most references. The others are pulled in, which is safe.
  Encoder(SketchPointer sketch, ByteMatrix references, Space space);

  size_t width() const { return sketch_->width(); }
  double codes_per_step() const { return scale_; }

  // Calls use(i, code, rounding) for each rows[i]; `rounding` is a length, in code units.
  template <class Use>
  void encode(ByteMatrix bytes, RowList rows, const Use& use) const {
    const CodeFormat format{width(), centre_.data(), scale_, max_half_norm_};
    const size_t block = std::min(rows.size(), std::clamp<size_t>(65536 / width(), 1, 24));
    std::vector<float> coordinates(block * width());
    std::vector<int8_t> code(width());
    for (size_t first = 0; first < rows.size(); first += block) {
      const RowList part = rows.subspan(first, std::min(block, rows.size() - first));
      sketch_->apply(bytes, part, coordinates.data());
      for (size_t i = 0; i < part.size(); ++i) {
        const float error = space_.scan().encode(&coordinates[i * width()], format, code.data());
        use(first + i, code.data(), space_.root(error) + slack_);
      }
    }
  }

 private:
  void fit_centre(MatrixView<const float> sample);
  float largest_scale(const float* coordinates) const;

  SketchPointer sketch_;
  Space space_;
  std::vector<float> centre_;
  float max_half_norm_;
  float max_deviation_;
  float scale_ = 1;
  double slack_;
};

}  // namespace fastdigits
