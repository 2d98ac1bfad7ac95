#include "mixture/screen.hpp"
#include "support.hpp"

namespace fastdigits {

TEST_CASE_TEMPLATE("nearest centres", T, float, double) {
  const MixtureKernels& mixture = active_kernels().mixture;
  const auto& kernels =
      std::get<const PanelKernels<T>&>(std::tie(mixture.float_panels, mixture.double_panels));
  Random random;
  for (size_t count = 1; count <= 11; ++count) {
    const size_t depth = count == 1 ? 275 : 23 - 2 * count;
    const size_t row_count = group_rows + 5 - 5 * count;
    const auto rows = random.whole<float>(row_count * depth, -3, 3);
    const auto origin = random.whole<double>(depth, -1, 1);
    const auto centres = random.whole<T>(count * depth, -3, 3);
    std::vector<T> group(group_rows * depth);
    std::vector<T> distances(count * group_rows);
    T least[group_rows];
    int32_t nearest[group_rows] = {};
    for_element<T>(nullptr, mixture.floats.pack_floats, mixture.floats.pack_doubles)(
        rows.data(), row_count, depth, origin.data(), group.data());
    kernels.distances(group.data(), depth, centres.data(), count, distances.data());
    const uint64_t changed = kernels.nearest(distances.data(), count, least, nearest);
    for (size_t row = 0; row < row_count; ++row) {
      std::vector<double> expected(count);
      for (size_t centre = 0; centre < count; ++centre) {
        expected[centre] = sum_of(depth, [&](size_t k) {
          return power(rows[row * depth + k] - origin[k] - centres[centre * depth + k], true);
        });
        CHECK_EQ(distances[centre * group_rows + row], expected[centre]);
      }
      const auto best = std::min_element(expected.begin(), expected.end());
      CHECK_EQ(least[row], *best);
      CHECK_EQ(nearest[row], best - expected.begin());
      CHECK_EQ((changed >> row & 1) == 1, nearest[row] != 0);
    }
  }
}

TEST_CASE_TEMPLATE("a screen keeps the pairs that matter, and few others", In, uint8_t, float,
                   double) {
  constexpr size_t row_count = 61;
  constexpr double tolerance = 1e-3;
  Random random;
  for (const size_t depth : awkward_sizes) {
    const size_t count = depth == 5 ? 70 : 2 + depth % 19;
    auto rows = random.whole<In>(row_count * depth, 0, 30);
    for (In& value : rows) value = std::max(value, In{18});
    const auto means = random.fractions<double>(count * depth, 15, 25);
    const auto variances = random.fractions<double>(count * depth, 2, 20);
    const std::vector<double> weights(count, 1 / static_cast<double>(count));
    const Components components(
        {weights, {means.data(), count, depth}, {variances.data(), count, depth}}, tolerance);
    const Samples samples = MatrixView<const In>{rows.data(), row_count, depth};
    for (const ScreenPointer& screen :
         {dense_screen(components, samples),
          sparse_screen(components, samples, find_background(samples).values)}) {
      std::vector<uint64_t> masks(count);
      Buffer<float> scratch = screen->new_scratch();
      screen->apply(0, row_count, scratch, masks.data());
      for (size_t row = 0; row < row_count; ++row) {
        std::vector<double> densities(count);
        for (size_t i = 0; i < count * depth; ++i) {
          densities[i / depth] -=
              (power(rows[row * depth + i % depth] - means[i], true) / variances[i] +
               std::log(variances[i])) /
              2;
        }
        const double least = std::ranges::max(densities) + std::log(weights[0] * tolerance);
        for (size_t k = 0; k < count; ++k) {
          const bool kept = (masks[k] >> row & 1) == 1;
          if (densities[k] >= least) CHECK(kept);
          if (densities[k] < least - 2) CHECK_FALSE(kept);
        }
      }
    }
  }
}

TEST_CASE_TEMPLATE("densities and moments of listed rows", In, uint8_t, float, double) {
  const MixtureRowKernels<In>& kernels = active_kernels().mixture.rows<In>();
  Random random;
  for (const size_t depth : awkward_sizes) {
    const size_t count = 1 + depth % 13;
    const size_t stride = round_up(depth, active_kernels().dense_double.lanes);
    const auto rows = random.whole<In>(19 * depth + stride, 0, 18);
    const auto list = random.whole<uint32_t>(count, 0, 19);
    const auto mean = random.whole<double>(stride, -9, 9);
    auto scale = random.whole<double>(depth, 1, 3);
    scale.resize(stride);
    const ListedRows<In> listed{rows.data(), depth, list.data(), count};
    const auto gap = [&](size_t i, size_t k) { return rows[list[i] * depth + k] - mean[k]; };

    std::vector<double> joint(count);
    kernels.log_joint(listed, mean.data(), scale.data(), 7, joint.data());
    for (size_t i = 0; i < count; ++i) {
      const auto term = [&](size_t k) { return power(gap(i, k) * scale[k], true); };
      CHECK_EQ(joint[i], 7 - sum_of(depth, term) / 2);
    }

    const auto weights = random.whole<double>(count, 0, 5);
    std::vector<double> first(stride, 1);
    std::vector<double> second(stride, 2);
    kernels.add_moments(listed, weights.data(), mean.data(), first.data(), second.data());
    for (size_t k = 0; k < depth; ++k) {
      const auto weighted = [&](size_t i) { return weights[i] * gap(i, k); };
      CHECK_EQ(first[k], 1 + sum_of(count, weighted));
      CHECK_EQ(second[k], 2 + sum_of(count, [&](size_t i) { return weighted(i) * gap(i, k); }));
    }
  }
}

TEST_CASE("exponentials") {
  const auto values = Random().fractions<double>(256, -500, 0);
  auto out = values;
  active_kernels().dense_double.exponentiate(out.data(), out.size());
  for (size_t i = 0; i < out.size(); ++i) CHECK_EQ(out[i] / std::exp(values[i]), near(1, 1e-13));
}

}  // namespace fastdigits
