#include "support.hpp"

namespace fastdigits {

static const ScanKernels& scan_kernels(bool squared) {
  return squared ? active_kernels().scan_l2 : active_kernels().scan_l1;
}

// Coordinates reach well past the limits, where a sum would saturate if they were not enforced.
static std::vector<int8_t> random_code(const ScanKernels& kernels, size_t width, Random& random) {
  const std::vector<float> centre(width);
  std::vector<int8_t> code(width);
  kernels.encode(random.fractions<float>(width, -200, 200).data(),
                 {width, centre.data(), 1, kernels.max_half_norm}, code.data());
  return code;
}

TEST_CASE("codes within the limits are rounded coordinates") {
  Random random;
  for (const bool squared : {true, false}) {
    const ScanKernels& kernels = scan_kernels(squared);
    for (size_t width = code_width_step; width <= 160; width += code_width_step) {
      const auto point = random.fractions<float>(width, -9, 9);
      const auto centre = random.fractions<float>(width, -3, 3);
      const auto exact = [&](size_t i) { return (point[i] - centre[i]) * 2; };
      std::vector<int8_t> code(width);
      const float error = kernels.encode(
          point.data(), {width, centre.data(), 2, kernels.max_half_norm}, code.data());
      for (size_t i = 0; i < width; ++i) CHECK_EQ(code[i], std::nearbyint(exact(i)));
      const auto term = [&](size_t i) { return power(exact(i) - code[i], squared); };
      CHECK_EQ(error, near(sum_of(width, term), 1e-5));
    }
  }
}

static void check_scan(bool squared, size_t width, size_t rows, size_t query_count) {
  const ScanKernels& kernels = scan_kernels(squared);
  Random random;
  std::vector<uint32_t> leaf(leaf_rows * kernels.packed_words(width));
  std::vector<std::vector<int8_t>> codes;
  for (size_t row = 0; row < rows + query_count; ++row) {
    codes.push_back(random_code(kernels, width, random));
    if (row < rows) kernels.pack_reference(codes[row].data(), width, row, leaf.data());
  }
  codes[rows] = codes[0];  // the largest dot product
  std::vector packed(query_count, std::vector<uint32_t>(kernels.packed_words(width)));
  std::vector<const uint32_t*> queries;
  std::vector<int32_t> bases;
  for (size_t i = 0; i < query_count; ++i) {
    bases.push_back(kernels.pack_query(codes[rows + i].data(), width, packed[i].data()));
    queries.push_back(packed[i].data());
  }
  std::vector<LeafScores> scores(query_count);
  kernels.scan(queries.data(), query_count, leaf.data(), rows, width, scores.data());
  for (size_t i = 0; i < query_count; ++i) {
    for (size_t row = 0; row < rows; ++row) {
      const double distance = sum_of(
          width, [&](size_t k) { return power(codes[rows + i][k] - codes[row][k], squared); });
      const double slack = distance / (squared ? 2 : 1) - (bases[i] + scores[i].of_row[row]);
      CHECK_GE(slack, 0);
      CHECK_LE(slack, squared ? 1 : 0);  // two halved norms are rounded down
    }
  }
}

TEST_CASE("a scan scores codes by their distance") {
  for (const bool squared : {true, false}) {
    for (const size_t width : {16, 48, 64, 80, 144}) {
      for (size_t queries = 1; queries <= scan_kernels(squared).tile_queries; ++queries) {
        check_scan(squared, width, queries == 1 ? leaf_rows : 13 * queries, queries);
      }
    }
  }
}

TEST_CASE("selecting scores") {
  const ScanKernels& kernels = active_kernels().scan_l2;
  LeafScores scores;
  std::copy_n(Random().whole<int32_t>(leaf_rows, -999, 999).data(), leaf_rows, scores.of_row);
  for (size_t rows = 1; rows <= leaf_rows; rows += 3) {
    const size_t wanted = divide_up(rows, 5);
    const int32_t limit = kernels.limit_for(scores, rows, wanted);
    std::vector<uint32_t> expected;
    for (uint32_t row = 0; row < rows; ++row) {
      if (scores.of_row[row] <= limit) expected.push_back(1000 + row);
    }
    CHECK_GE(expected.size(), wanted);
    CHECK_LE(expected.size(), 2 * wanted + 2);
    std::vector<uint32_t> selected(expected.size() + 4);
    selected.resize(kernels.select(scores, rows, limit, 1000, selected.data()));
    CHECK_EQ(selected, expected);
  }
}

static void check_byte_distance(const std::vector<uint8_t>& a, const std::vector<uint8_t>& b) {
  for (const bool squared : {true, false}) {
    const uint32_t row = 0;
    const BytePair pair{a.data(), b.data()};
    uint64_t listed = 0;
    uint64_t paired = 0;
    scan_kernels(squared).byte_distances(a.data(), b.data(), a.size(), &row, 1, &listed);
    scan_kernels(squared).pair_distances(&pair, 1, a.size(), &paired);
    CHECK_EQ(listed, sum_of(a.size(), [&](size_t i) { return power(a[i] - b[i], squared); }));
    CHECK_EQ(paired, listed);
  }
}

TEST_CASE("byte distances") {
  Random random;
  for (size_t size = 1; size <= 200; ++size) {
    check_byte_distance(random.bytes(size), random.bytes(size));
  }
  constexpr size_t overflowing = 70001;  // a 32-bit sum of squares
  check_byte_distance(std::vector<uint8_t>(overflowing), std::vector<uint8_t>(overflowing, 255));
}

TEST_CASE("gaps between boxes") {
  constexpr size_t axes = 3;
  const float low[axes] = {-2, 0, 3};
  const float high[axes] = {1, 0, 9};
  Random random;
  for (const bool squared : {true, false}) {
    for (const size_t count : awkward_sizes) {
      const auto lows = random.whole<float>(axes * count, -20, 20);
      auto highs = lows;
      for (float& value : highs) value += 4;
      std::vector<float> out(count);
      scan_kernels(squared).box_gaps(low, high, {lows.data(), highs.data(), count, axes},
                                     out.data());
      for (size_t box = 0; box < count; ++box) {
        CHECK_EQ(out[box], sum_of(axes, [&](size_t axis) {
                   const size_t at = axis * count + box;
                   return power(std::max({lows[at] - high[axis], low[axis] - highs[at], 0.0F}),
                                squared);
                 }));
      }
    }
  }
}

TEST_CASE("a row is near unless it is known to be far") {
  Random random;
  for (const size_t count : {16, 64, 144}) {
    auto products = random.whole<float>(count, -9, 9);
    auto limits = random.whole<float>(count, -9, 9);
    products[3] = limits[count - 1] = NAN;
    std::vector<uint32_t> expected;
    for (uint32_t i = 0; i < count; ++i) {
      if (!(5 - 2 * products[i] > limits[i])) expected.push_back(i);
    }
    std::vector<uint32_t> near(count + 4);
    near.resize(active_kernels().list_near(products.data(), limits.data(), count, 5, near.data()));
    CHECK(near == expected);
  }
}

}  // namespace fastdigits
