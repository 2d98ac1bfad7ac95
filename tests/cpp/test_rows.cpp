#include "support.hpp"

namespace fastdigits {

template <class T>
static const auto& in_metric(const Kernels& kernels, bool squared) {
  return squared ? kernels.rows<T>().l2 : kernels.rows<T>().l1;
}

TEST_CASE_TEMPLATE("differences round alike on every instruction set", T, uint8_t, float, double) {
  Random random;
  for (const bool squared : {true, false}) {
    for (const size_t size : awkward_sizes) {
      const auto points = random.fractions<double>(points_per_tile * size, 0, 99);
      const auto row = random.whole<T>(size, 0, 255);
      const size_t count = 1 + size % points_per_tile;
      double sums[points_per_tile];
      in_metric<T>(active_kernels(), squared)
          .differences(points.data(), count, row.data(), 0.3, size, row.data(), sums);
      for (size_t p = 0; p < count; ++p) {
        const double* point = &points[p * size];
        const auto term = [&](size_t i) { return power(point[i] - row[i] * 0.3, squared); };
        CHECK_EQ(sums[p], near(sum_of(size, term), 1e-13));
        for (const Kernels* table : available_kernels()) {
          CHECK_EQ(sums[p], in_metric<T>(*table, squared).difference(point, row.data(), 0.3, size));
        }
      }
    }
  }
}

TEST_CASE_TEMPLATE("a row is centred before it is rounded", T, uint8_t, float, double) {
  Random random;
  for (const size_t size : awkward_sizes) {
    const auto row = random.whole<T>(size, 0, 255);
    const auto centre = random.fractions<double>(size, 0, 99);
    const auto centred = [&](size_t i) { return row[i] * 0.3 - centre[i]; };
    std::vector<float> out(size);
    const double square =
        active_kernels().rows<T>().centre(row.data(), 0.3, centre.data(), size, out.data());
    for (size_t i = 0; i < size; ++i) CHECK_EQ(out[i], static_cast<float>(centred(i)));
    CHECK_EQ(square, near(sum_of(size, [&](size_t i) { return power(centred(i), true); }), 1e-13));
  }
}

TEST_CASE_TEMPLATE("quantising", T, uint8_t, float, double) {
  Random random;
  for (const bool squared : {true, false}) {
    for (const size_t size : awkward_sizes) {
      const auto row = random.whole<T>(size, 0, 255);
      const auto origin = random.fractions<double>(size, 0, 30);
      std::vector<uint8_t> codes(size);
      const QuantisingError error =
          in_metric<T>(active_kernels(), squared)
              .quantise(row.data(), 0.5, origin.data(), 3, size, codes.data());
      QuantisingError expected{};
      for (size_t i = 0; i < size; ++i) {
        const double position = (row[i] * 0.5 - origin[i]) * 3;
        const double clipped = std::clamp(position, 0.0, 255.0);
        CHECK_EQ(codes[i], std::nearbyint(clipped));
        expected.rounding += power(clipped - codes[i], squared);
        expected.clipping += power(position - clipped, squared);
      }
      CHECK_EQ(error.rounding, near(expected.rounding, 1e-13));
      CHECK_EQ(error.clipping, near(expected.clipping, 1e-13));
    }
  }
}

TEST_CASE_TEMPLATE("one odd value is noticed anywhere in a row", T, float, double) {
  const RowKernels<T>& kernels = active_kernels().rows<T>();
  Random random;
  for (const size_t size : awkward_sizes) {
    const auto row = random.whole<T>(size, 0, 255);
    std::vector<uint8_t> bytes(size);
    CHECK(kernels.all_finite(row.data(), size));
    CHECK(kernels.narrow(row.data(), size, bytes.data()));
    CHECK(std::equal(row.begin(), row.end(), bytes.begin()));
    for (size_t i = 0; i < size; ++i) {
      for (const float odd : {0.5F, -1.0F, 256.0F, INFINITY, NAN}) {
        auto changed = row;
        changed[i] = odd;
        CHECK_EQ(kernels.all_finite(changed.data(), size), std::isfinite(odd));
        CHECK_FALSE(kernels.narrow(changed.data(), size, bytes.data()));
      }
    }
  }
}

}  // namespace fastdigits
