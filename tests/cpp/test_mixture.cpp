#include "support.hpp"

namespace fastdigits {

TEST_CASE_TEMPLATE("nearest centres", T, float, double) {
  const MixtureKernels& mixture = active_kernels().mixture;
  const auto& kernels =
      std::get<const PanelKernels<T>&>(std::tie(mixture.float_panels, mixture.double_panels));
  Random random;
  for (size_t count = 1; count <= 11; ++count) {
    const size_t depth = 12 - count;
    const size_t row_count = group_rows + 5 - 5 * count;
    const size_t stride = round_up(depth, active_kernels().dense_double.lanes);
    const auto rows = random.whole<double>(row_count * stride, -3, 3);
    const auto origin = random.whole<double>(stride, -1, 1);
    const auto centres = random.whole<T>(count * depth, -3, 3);
    std::vector<T> group(group_rows * depth);
    std::vector<T> distances(count * group_rows);
    T least[group_rows];
    int32_t nearest[group_rows];
    kernels.pack(rows.data(), row_count, depth, stride, origin.data(), group.data());
    kernels.distances(group.data(), depth, centres.data(), count, distances.data());
    kernels.nearest(distances.data(), count, least, nearest);
    for (size_t row = 0; row < row_count; ++row) {
      std::vector<double> expected(count);
      for (size_t centre = 0; centre < count; ++centre) {
        expected[centre] = sum_of(depth, [&](size_t k) {
          return power(rows[row * stride + k] - origin[k] - centres[centre * depth + k], true);
        });
        CHECK_EQ(distances[centre * group_rows + row], expected[centre]);
      }
      const auto best = std::min_element(expected.begin(), expected.end());
      CHECK_EQ(least[row], *best);
      CHECK_EQ(nearest[row], best - expected.begin());
    }
  }
}

TEST_CASE("shortlisting components") {
  const MixtureKernels& kernels = active_kernels().mixture;
  constexpr size_t depth = 8;
  Random random;
  const auto rows = random.whole<double>(group_rows * depth, -3, 3);
  const double origin[depth] = {};
  std::vector<float> group(group_rows * depth);
  kernels.float_panels.pack(rows.data(), group_rows, depth, depth, origin, group.data());
  for (size_t count = 1; count <= 11; ++count) {
    const auto terms = random.whole<float>(2 * count * depth, -2, 2);
    const std::vector<ComponentBounds> bounds(count, {.joint = -1, .density = 9});
    std::vector<float> scratch(count * group_rows);
    std::vector<uint64_t> masks(count);
    kernels.shortlist({count, depth, terms.data(), bounds.data(), 0.5F}, group.data(),
                      scratch.data(), masks.data());
    for (size_t row = 0; row < group_rows; ++row) {
      std::vector<double> distances(count);
      for (size_t i = 0; i < count * depth; ++i) {
        distances[i / depth] +=
            power(rows[row * depth + i % depth] * terms[2 * i] + terms[2 * i + 1], true);
      }
      const double best_joint = -1 - *std::min_element(distances.begin(), distances.end()) / 2;
      for (size_t i = 0; i < count; ++i) {
        CHECK_EQ((masks[i] >> row & 1) == 1, 9 - distances[i] / 2 >= best_joint);
      }
    }
  }
}

TEST_CASE("densities and moments of listed rows") {
  const MixtureKernels& kernels = active_kernels().mixture;
  Random random;
  for (size_t count = 1; count <= 9; ++count) {
    const size_t stride = count * active_kernels().dense_double.lanes;
    const auto rows = random.whole<double>(20 * stride, -9, 9);
    const auto list = random.whole<uint32_t>(count, 0, 19);
    const auto mean = random.whole<double>(stride, -9, 9);
    const auto scale = random.whole<double>(stride, 1, 3);
    const ListedRows listed{rows.data(), stride, list.data(), count};
    const auto gap = [&](size_t i, size_t k) { return rows[list[i] * stride + k] - mean[k]; };

    std::vector<double> joint(count);
    kernels.log_joint(listed, mean.data(), scale.data(), 7, joint.data());
    for (size_t i = 0; i < count; ++i) {
      const auto term = [&](size_t k) { return power(gap(i, k) * scale[k], true); };
      CHECK_EQ(joint[i], 7 - sum_of(stride, term) / 2);
    }

    const auto weights = random.whole<double>(count, 0, 5);
    std::vector<double> first(stride, 1);
    std::vector<double> second(stride, 2);
    kernels.add_moments(listed, weights.data(), mean.data(), first.data(), second.data());
    for (size_t k = 0; k < stride; ++k) {
      const auto weighted = [&](size_t i) { return weights[i] * gap(i, k); };
      CHECK_EQ(first[k], 1 + sum_of(count, weighted));
      CHECK_EQ(second[k], 2 + sum_of(count, [&](size_t i) { return weighted(i) * gap(i, k); }));
    }
  }
}

TEST_CASE("exponentials") {
  const auto values = Random().fractions<double>(256, -500, 0);
  auto out = values;
  active_kernels().mixture.exponentiate(out.data(), out.size());
  for (size_t i = 0; i < out.size(); ++i) CHECK_EQ(out[i] / std::exp(values[i]), near(1, 1e-13));
}

}  // namespace fastdigits
