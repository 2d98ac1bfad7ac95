#include <algorithm>
#include <numeric>

#include "neighbors/sketch.hpp"

namespace fastdigits {
namespace {

class AllFeatures final : public Sketch {
 public:
  using Sketch::Sketch;

  void apply(ByteMatrix bytes, RowList rows, float* out) const override {
    for (size_t i = 0; i < rows.size(); ++i) {
      if (i + 4 < rows.size()) bytes.prefetch(rows[i + 4]);
      std::fill(std::copy_n(bytes.row(rows[i]), bytes.columns, out), out + width(), 0.0F);
      out += width();
    }
  }
};

class ChosenFeatures final : public Sketch {
 public:
  explicit ChosenFeatures(std::vector<size_t> features)
      : Sketch(features.size()), features_(std::move(features)) {}

  void apply(ByteMatrix bytes, RowList rows, float* out) const override {
    for (const uint32_t row : rows) {
      for (size_t i = 0; i < width(); ++i) {
        *out++ = i < features_.size() ? static_cast<float>(bytes.row(row)[features_[i]]) : 0;
      }
    }
  }

 private:
  std::vector<size_t> features_;
};

}  // namespace

SketchFamily feature_sketches(ByteMatrix bytes, RowList sample) {
  std::vector<uint32_t> spread(bytes.columns);
  for (size_t i = 1; i < std::min<size_t>(sample.size(), 128); ++i) {
    const uint8_t* a = bytes.row(sample[i]);
    const uint8_t* b = bytes.row(sample[sample.size() - i]);
    for (size_t j = 0; j < bytes.columns; ++j) {
      spread[j] += static_cast<uint32_t>((a[j] - b[j]) * (a[j] - b[j]));
    }
  }
  std::vector<size_t> features(bytes.columns);
  std::iota(features.begin(), features.end(), 0);
  const size_t kept = std::min(guide_width, features.size());
  std::ranges::partial_sort(features, features.begin() + static_cast<std::ptrdiff_t>(kept),
                            std::greater(), [&](size_t j) { return spread[j]; });
  features.resize(kept);
  return {std::make_shared<ChosenFeatures>(std::move(features)),
          {std::make_shared<AllFeatures>(bytes.columns)}};
}

}  // namespace fastdigits
