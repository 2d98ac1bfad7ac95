#include "support.hpp"

namespace fastdigits {

TEST_CASE_TEMPLATE("dense product", T, float, double) {
  const auto& kernels = active_kernels().dense<T>();
  Random random;
  for (size_t rows = 1; rows <= 13; ++rows) {
    for (size_t vectors = 1; vectors <= 5; ++vectors) {
      const size_t columns = vectors * kernels.lanes;
      const size_t depth = rows == 7 ? 530 : rows - 1;  // 530 is more than one block of steps
      const bool transposed = rows % 2 == 0;
      const auto left = random.whole<T>(rows * depth, -9, 9);
      const auto right = random.whole<T>(depth * columns, -9, 9);
      const auto before = random.whole<T>(rows * (columns + 1), -9, 9);
      auto out = before;
      const Product<T> product{.rows = rows,
                               .columns = columns,
                               .depth = depth,
                               .left = left.data(),
                               .left_stride = transposed ? 1 : depth,
                               .left_step = transposed ? rows : 1,
                               .right = right.data(),
                               .right_stride = columns,
                               .out = out.data(),
                               .out_stride = columns + 1,
                               .accumulate = vectors % 2 == 0};
      kernels.multiply(product);
      for (size_t i = 0; i < rows; ++i) {
        const size_t first = i * product.out_stride;
        for (size_t j = 0; j < columns; ++j) {
          const double dot = sum_of(depth, [&](size_t k) {
            return left[i * product.left_stride + k * product.left_step] * right[k * columns + j];
          });
          CHECK_EQ(out[first + j], dot + (product.accumulate ? before[first + j] : 0));
        }
        CHECK_EQ(out[first + columns], before[first + columns]);
      }
    }
  }
}

TEST_CASE_TEMPLATE("dense product of rows", T, float, double) {
  const auto& kernels = active_kernels().dense<T>();
  const size_t width = 3 * kernels.lanes;
  Random random;
  for (size_t rows = 1; rows <= 7; ++rows) {
    for (size_t columns = 1; columns <= 7; ++columns) {
      const auto left = random.whole<T>(rows * width, -9, 9);
      const auto right = random.whole<T>(columns * width, -9, 9);
      std::vector<T> out(rows * columns);
      kernels.multiply_rows({left.data(), rows, right.data(), columns, width, out.data(), columns});
      for (size_t i = 0; i < out.size(); ++i) {
        CHECK_EQ(out[i], sum_of(width, [&](size_t k) {
                   return left[i / columns * width + k] * right[i % columns * width + k];
                 }));
      }
    }
  }
}

TEST_CASE_TEMPLATE("softmax", T, float, double) {
  const auto& kernels = active_kernels().dense<T>();
  const double tolerance = sizeof(T) == sizeof(float) ? 1e-5 : 1e-13;
  constexpr size_t rows = 3;
  Random random;
  for (const size_t columns : awkward_sizes) {
    const size_t stride = round_up(columns, kernels.lanes);
    const auto scores = random.fractions<T>(rows * stride, -8, 8);
    auto out = scores;
    double normalisers[rows];
    kernels.softmax(out.data(), rows, columns, stride, normalisers);
    for (size_t row = 0; row < rows; ++row) {
      const auto weight = [&](size_t j) { return std::exp(double{scores[row * stride + j]}); };
      const double total = sum_of(columns, weight);
      CHECK_EQ(normalisers[row], near(std::log(total), tolerance));
      for (size_t j = 0; j < stride; ++j) {
        CHECK_EQ(out[row * stride + j], near(j < columns ? weight(j) / total : 0, tolerance));
      }
    }
  }
}

TEST_CASE_TEMPLATE("centring", In, uint8_t, float, double) {
  const auto check = []<class T>(const DenseKernels<T>& kernels) {
    Random random;
    for (const size_t columns : awkward_sizes) {
      const auto rows = random.whole<In>(2 * columns, 0, 255);
      const auto centre = random.whole<T>(columns, -9, 9);
      std::vector<T> out(rows.size());
      kernels.template centre_rows<In>()(rows.data(), 2, columns, columns, centre.data(),
                                         out.data(), columns);
      for (size_t i = 0; i < out.size(); ++i) CHECK_EQ(out[i], rows[i] - centre[i % columns]);
    }
  };
  check(active_kernels().dense_float);
  check(active_kernels().dense_double);
}

static void check_byte_product(const std::vector<uint8_t>& left, const std::vector<uint8_t>& right,
                               size_t depth) {
  const ByteProductKernels& kernels = active_kernels().byte_product;
  const size_t rows = left.size() / depth;
  const size_t columns = right.size() / depth;
  const size_t stride = round_up(columns, kernels.panel_rows);
  std::vector<uint32_t> packed_left(rows * kernels.packed_words(depth), ~0U);
  std::vector<uint32_t> packed_right(stride * kernels.packed_words(depth), ~0U);
  std::vector<uint32_t> out(rows * stride);
  kernels.pack_left(left.data(), rows, depth, depth, packed_left.data());
  kernels.pack_right(right.data(), columns, depth, depth, packed_right.data());
  kernels.multiply(packed_left.data(), rows, packed_right.data(), columns, depth, out.data(),
                   stride);
  for (size_t i = 0; i < rows; ++i) {
    for (size_t j = 0; j < columns; ++j) {
      CHECK_EQ(out[i * stride + j],
               sum_of(depth, [&](size_t k) { return left[i * depth + k] * right[j * depth + k]; }));
    }
  }
}

TEST_CASE("byte product") {
  Random random;
  for (const size_t columns : awkward_sizes) {
    for (size_t rows = 1; rows <= 7; ++rows) {
      const size_t depth = rows + columns % 5;
      check_byte_product(random.bytes(rows * depth), random.bytes(columns * depth), depth);
    }
  }
  const std::vector<uint8_t> brightest(max_byte_product_depth, 255);
  check_byte_product(brightest, brightest, max_byte_product_depth);
}

}  // namespace fastdigits
