// A squared distance is a constant, plus the product of a row's terms with a component's. Each side
// is scaled to the norm R and rounded, with errors of norm r and c. By Cauchy-Schwarz, the product
// is then wrong by at most r (R + c) + R c.
#include <algorithm>
#include <cmath>
#include <limits>

#include "mixture/screen.hpp"

namespace fastdigits {
namespace {

// Beyond this, rounding in a row's norm could let a term overflow.
constexpr size_t most_features = 1 << 17;

class DenseScreen final : public Screen {
 public:
  DenseScreen(const Components& c, const Samples& samples)
      : Screen(c, samples),
        origin_(c.features),
        units_(c.features),
        constants_(c.count),
        sizes_(c.count),
        factors_(2 * c.count * c.features) {
    standardise();
    set_growth(1 + 16 * float_rounding);
    std::vector<int16_t> terms(factors_.size());
    for (size_t k = 0; k < c.count; ++k)
      round_terms(k, std::span(terms).subspan(2 * k * c.features, 2 * c.features));
    c.kernels.mixture.pack_terms(terms.data(), terms.size(), factors_.data());
  }

 private:
  // By the mean and the deviation of the whole mixture, so that all terms are of like size.
  void standardise() {
    const Components& c = components_;
    std::vector<double> variances(c.features);
    for (size_t k = 0; k < c.count; ++k) {
      for (size_t j = 0; j < c.features; ++j) origin_[j] += c.mixture.weights[k] * c.mean(k)[j];
    }
    for (size_t k = 0; k < c.count; ++k) {
      for (size_t j = 0; j < c.features; ++j) {
        const double gap = c.mean(k)[j] - origin_[j];
        variances[j] += c.mixture.weights[k] * (gap * gap + c.mixture.variances.row(k)[j]);
      }
    }
    const bool in_double = std::holds_alternative<MatrixView<const double>>(samples_);
    for (size_t j = 0; j < c.features; ++j) {
      if (!in_double) origin_[j] = static_cast<float>(origin_[j]);
      units_[j] = static_cast<float>(1 / std::sqrt(variances[j]));
    }
  }

  void round_terms(size_t k, std::span<int16_t> rounded) {
    const Components& c = components_;
    std::vector<double> terms(rounded.size());
    double constant = 0;
    double squares = 0;
#pragma omp simd reduction(+ : constant, squares)
    for (size_t j = 0; j < c.features; ++j) {
      const double slope = c.scale(k)[j] / units_[j];
      const double offset = (origin_[j] - c.mean(k)[j]) * c.scale(k)[j];
      terms[2 * j] = 2 * slope * offset;
      terms[2 * j + 1] = slope * slope;
      constant += offset * offset;
      squares += terms[2 * j] * terms[2 * j] + terms[2 * j + 1] * terms[2 * j + 1];
    }
    const double size = std::sqrt(squares + 1e-20) / term_norm;
    constants_[k] = static_cast<float>(constant);
    sizes_[k] = static_cast<float>(size);
    if (!std::isfinite(size)) return set_errors(k, 0, std::numeric_limits<double>::infinity());

    double errors = 0;
    const double scale = 1 / size;
#pragma omp simd reduction(+ : errors)
    for (size_t i = 0; i < terms.size(); ++i) {
      constexpr double rounder = 0x1.8p52;
      const double whole = (terms[i] * scale + rounder) - rounder;
      errors += (whole - terms[i] * scale) * (whole - terms[i] * scale);
      rounded[i] = static_cast<int16_t>(whole);
    }
    // A row's terms, its norm and the sum also pass through float32.
    const auto count = static_cast<double>(terms.size());
    const double norm = 1.01 * term_norm;
    const double of_component = std::sqrt(errors);
    const double of_row = 0.55 * std::sqrt(count) + (count + 32) * float_rounding * norm;
    set_errors(k, 4 * float_rounding * constant,
               size * (of_row * (norm + of_component) + norm * of_component));
  }

  size_t scratch_per_row() const override { return 3 * components_.features; }

  void measure(size_t first, size_t count, float* scratch, float* sizes,
               float* distances) const override {
    const MixtureKernels& kernels = components_.kernels.mixture;
    const size_t depth = components_.features;
    const DenseTerms terms{depth,         components_.count, units_.data(), constants_.data(),
                           sizes_.data(), factors_.data()};
    std::visit(
        [&]<class In>(MatrixView<const In> view) {
          kernels.rows<In>().pack_floats(view.row(first), count, depth, origin_.data(), scratch);
          kernels.dense_screen(scratch, terms,
                               {view.row(first + count), count * depth * sizeof(In)},
                               scratch + group_rows * depth, sizes, distances);
        },
        samples_);
  }

  std::vector<double> origin_;
  std::vector<float> units_;
  std::vector<float> constants_;
  std::vector<float> sizes_;
  Buffer<float> factors_;
};

}  // namespace

ScreenPointer dense_screen(const Components& components, const Samples& samples) {
  if (components.features > most_features) return nullptr;
  return std::make_unique<DenseScreen>(components, samples);
}

}  // namespace fastdigits
