#include "support.hpp"

namespace fastdigits {

TEST_CASE_TEMPLATE("tuple addresses", T, uint8_t, float, double) {
  const NTupleKernels& kernels = active_kernels().ntuple;
  Random random;
  for (const size_t size : awkward_sizes) {  // of the rows and of the tuples
    const size_t tuples = 1 + size % 7;
    const auto values = random.whole<T>(tuple_batch * size, 120, 135);
    std::vector<const T*> rows;
    for (size_t lane = 0; lane < tuple_batch; ++lane) rows.push_back(&values[lane * size]);
    std::vector<TupleBit<T>> bits;
    for (const T threshold : random.whole<T>(tuples * size, 120, 135)) {
      bits.push_back({static_cast<uint32_t>(bits.size() * 11 % size), threshold});
    }
    std::vector<T> columns(values.size());
    std::vector<uint32_t> addresses(tuples * tuple_batch);
    std::vector<uint32_t> by_sample(addresses.size());
    kernels.addressing<T>().to_columns(rows.data(), size, columns.data());
    kernels.addressing<T>().address(columns.data(), bits.data(), tuples, size, addresses.data());
    kernels.to_samples(addresses.data(), tuples, by_sample.data());

    if (size > exact_address_bits) {  // any hash will do, but a saved model needs one everywhere
      std::vector<uint32_t> portable(addresses.size());
      available_kernels().front()->ntuple.addressing<T>().address(columns.data(), bits.data(),
                                                                  tuples, size, portable.data());
      CHECK_EQ(addresses, portable);
      continue;
    }
    for (size_t i = 0; i < by_sample.size(); ++i) {
      uint32_t expected = 0;
      for (size_t k = 0; k < size; ++k) {
        const TupleBit<T> bit = bits[i % tuples * size + k];
        expected = 2 * expected + (rows[i / tuples][bit.feature] > bit.threshold);
      }
      CHECK_EQ(by_sample[i], expected);
    }
  }
}

TEST_CASE("adding rows of counters") {
  constexpr size_t tables = 7;
  Random random;
  for (size_t classes = 1; classes <= 35; ++classes) {
    const auto counters = random.whole<int16_t>(tables * 4 * classes, INT16_MIN, INT16_MAX);
    const auto slots = random.whole<uint32_t>(2 * tables, 0, 3);
    std::vector<int32_t> scores(classes, 5);
    active_kernels().ntuple.add_rows(
        {counters.data(), tables, 4 * classes, classes, slots.data(), 2}, scores.data());
    for (size_t i = 0; i < classes; ++i) {
      const auto counter = [&](size_t t) { return counters[(4 * t + slots[2 * t]) * classes + i]; };
      CHECK_EQ(scores[i], 5 + sum_of(tables, counter));
    }
  }
}

}  // namespace fastdigits
