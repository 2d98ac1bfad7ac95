#include "support.hpp"

namespace fastdigits {

TEST_CASE("resampling a ramp gives the ramp") {
  const GradientKernels& kernels = active_kernels().gradients;
  constexpr int height = 9;
  constexpr int width = 13;
  const auto ramp = [](float x, float y) { return x + width * y; };
  std::vector<float> source((height + 1) * width + 1);
  std::iota(source.begin(), source.end(), 0.0F);
  std::vector<float> canvases(canvas_pixels * kernels.lanes);
  kernels.resample(source.data(), height, width, {6, 0.6F, 0.2F}, {4, -0.1F, 0.4F},
                   canvases.data());
  for (size_t i = 0; i < canvas_pixels; ++i) {
    const float u = i % canvas_side - (canvas_side - 1) / 2.0F;
    const float v = i / canvas_side - (canvas_side - 1) / 2.0F;
    const float x = std::clamp(6 + 0.6F * u + 0.2F * v, 0.0F, width - 1.0F);
    const float y = std::clamp(4 - 0.1F * u + 0.4F * v, 0.0F, height - 1.0F);
    CHECK_EQ(canvases[i * kernels.lanes], near(ramp(x, y), 1e-5));
  }
}

TEST_CASE("each lane is described as the portable kernel describes it alone") {
  const GradientKernels& kernels = active_kernels().gradients;
  const GradientKernels& portable = available_kernels().front()->gradients;
  const auto canvases = Random().fractions<float>(canvas_pixels * kernels.lanes, 0, 1);
  std::vector<float> features(gradient_feature_count * kernels.lanes);
  kernels.describe(canvases.data(), features.data(), kernels.lanes);
  for (size_t lane = 0; lane < kernels.lanes; ++lane) {
    std::vector<float> alone(canvas_pixels * portable.lanes);
    for (size_t i = 0; i < canvas_pixels; ++i) {
      alone[i * portable.lanes] = canvases[i * kernels.lanes + lane];
    }
    std::vector<float> expected(gradient_feature_count * portable.lanes);
    portable.describe(alone.data(), expected.data(), portable.lanes);
    const auto feature = [&](size_t i) { return features[i * kernels.lanes + lane]; };
    for (size_t i = 0; i < gradient_feature_count; ++i) {
      CHECK_EQ(feature(i), near(expected[i * portable.lanes], 1e-6));
    }
    CHECK_EQ(sum_of(gradient_feature_count, [&](size_t i) { return power(feature(i), true); }),
             near(1, 1e-5));
  }
}

}  // namespace fastdigits
