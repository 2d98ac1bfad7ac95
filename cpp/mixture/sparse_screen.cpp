// Let t hold a row's gaps from a mean, and m the mean's from the background, both in deviations.
// The sizes of a distance's terms sum to at most |m|^2 + (|t| + |m|)(|t| + 3|m|), which is at most
// 3|t|^2 + 6|m|^2, and each term is rounded at most features + 6 times.
#include <algorithm>

#include "mixture/screen.hpp"

namespace fastdigits {
namespace {

class SparseScreen final : public Screen {
 public:
  SparseScreen(const Components& c, const Samples& samples, std::vector<double> background)
      : Screen(c, samples),
        background_(std::move(background)),
        constants_(width(), 0),
        factors_(2 * c.features * width(), 0) {
    const double rounding = 1.02 * float_rounding * static_cast<double>(c.features + 6);
    fits_ = rounding < 0.01;
    set_growth(1 + 4 * rounding);
    const size_t stride = width();
    for (size_t k = 0; k < c.count; ++k) {
      double squared_offset = 0;
      for (size_t j = 0; j < c.features; ++j) {
        const double scale = c.scale(k)[j];
        const double offset = (background_[j] - c.mean(k)[j]) * scale;
        factors_[2 * j * stride + k] = static_cast<float>(scale * scale);
        factors_[(2 * j + 1) * stride + k] = static_cast<float>(2 * scale * offset);
        squared_offset += offset * offset;
        fits_ &= scale > 0x1p-50 && scale < 0x1p60;
      }
      fits_ &= squared_offset < 0x1p120;
      constants_[k] = static_cast<float>(squared_offset);
      set_errors(k, 6 * rounding * squared_offset, 0);
    }
  }

  bool fits() const { return fits_; }

 private:
  size_t scratch_per_row() const override { return width(); }

  void measure(size_t first, size_t count, float* scratch, float* sizes,
               float* distances) const override {
    const SparseTerms terms{components_.features, width(), background_.data(), constants_.data(),
                            factors_.data()};
    std::visit(
        [&]<class In>(MatrixView<const In> view) {
          components_.kernels.mixture.rows<In>().sparse_screen(view.row(first), count, terms,
                                                               scratch, distances);
        },
        samples_);
    std::fill_n(sizes, group_rows, 0.0F);
  }

  std::vector<double> background_;
  Buffer<float> constants_;
  Buffer<float> factors_;
  bool fits_;
};

// Boyer and Moore's majority vote, among a few rows.
template <class In>
Background majority_of(MatrixView<const In> samples) {
  const size_t rows = std::min<size_t>(samples.rows, 32);
  const auto row = [&](size_t i) { return samples.row(i * samples.rows / rows); };
  std::vector<In> values(samples.columns);
  std::vector<int> leads(samples.columns);
  for (size_t i = 0; i < rows; ++i) {
    const In* sample = row(i);
    for (size_t j = 0; j < samples.columns; ++j) {
      const In value = sample[j];
      values[j] = leads[j] == 0 ? value : values[j];
      leads[j] += values[j] == value ? 1 : -1;
    }
  }
  size_t matches = 0;
  for (size_t i = 0; i < rows; ++i) {
    const In* sample = row(i);
    for (size_t j = 0; j < samples.columns; ++j) matches += values[j] == sample[j] ? 1 : 0;
  }
  return {{values.begin(), values.end()},
          static_cast<double>(matches) / static_cast<double>(rows * samples.columns)};
}

}  // namespace

Background find_background(const Samples& samples) {
  return std::visit([](auto view) { return majority_of(view); }, samples);
}

ScreenPointer sparse_screen(const Components& components, const Samples& samples,
                            std::vector<double> background) {
  auto screen = std::make_unique<SparseScreen>(components, samples, std::move(background));
  return screen->fits() ? std::move(screen) : nullptr;
}

}  // namespace fastdigits
