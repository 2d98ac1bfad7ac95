#include "mixture/screen.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace fastdigits {
namespace {

// Costs are counted for one row, in passes of the dense screen over one component.
constexpr double pair_cost = 7;
constexpr double sparse_cost = 2.2;  // its factors are loaded for one row at a time
constexpr double background_cost = 7;
constexpr size_t fewest_screened_rows = 32;

// Tries the group of rows in the middle of the samples.
double pairs_per_row(const Screen& screen, size_t components, size_t rows) {
  const size_t count = std::min(rows, group_rows);
  std::vector<uint64_t> masks(components);
  Buffer<float> scratch = screen.new_scratch();
  screen.apply((rows - count) / 2, count, scratch, masks.data());
  int pairs = 0;
  for (const uint64_t mask : masks) pairs += std::popcount(mask << (group_rows - count));
  return pairs / static_cast<double>(count);
}

}  // namespace

void Screen::set_errors(size_t component, double fixed, double by_size) {
  const Components& c = components_;
  // The other terms cover the rounding of the bounds themselves.
  const double slack =
      slope_ * fixed + 8 * float_rounding * std::abs(c.log_peaks[component]) + 1e-3;
  bounds_[component] = {static_cast<float>(c.log_joint_at_mean(component) - slack),
                        static_cast<float>(c.log_peaks[component] + slack - c.log_tolerance),
                        static_cast<float>(by_size)};
}

Buffer<float> Screen::new_scratch() const {
  return Buffer<float>(group_rows * (1 + width() + scratch_per_row()));
}

void Screen::apply(size_t first, size_t count, Buffer<float>& scratch, uint64_t* masks) const {
  float* sizes = scratch.data();
  float* distances = sizes + group_rows;
  measure(first, count, distances + group_rows * width(), sizes, distances);
  components_.kernels.mixture.shortlist({components_.count, bounds_.data(), slope_}, distances,
                                        sizes, masks);
}

ScreenPointer choose_screen(const Components& components, const Samples& samples) {
  const size_t rows = row_count(samples);
  if (components.count == 1 || std::isinf(components.log_tolerance) || rows < fewest_screened_rows)
    return nullptr;
  const auto count = static_cast<double>(components.count);
  const auto width = static_cast<double>(components.padded_count());
  Background background = find_background(samples);
  const double sparse_pass = background_cost + sparse_cost * (1 - background.share) * width;

  ScreenPointer best;
  double least_cost = pair_cost * count;
  const auto consider = [&](double pass_cost, const auto& make) {
    if (pass_cost + pair_cost >= least_cost) return;  // even one pair for each row would lose
    ScreenPointer screen = make();
    if (!screen) return;
    const double cost = pass_cost + pair_cost * pairs_per_row(*screen, components.count, rows);
    if (cost < least_cost) {
      least_cost = cost;
      best = std::move(screen);
    }
  };
  const auto try_sparse = [&] {
    consider(sparse_pass,
             [&] { return sparse_screen(components, samples, std::move(background.values)); });
  };
  if (sparse_pass <= count) try_sparse();
  consider(count, [&] { return dense_screen(components, samples); });
  if (sparse_pass > count) try_sparse();
  return best;
}

}  // namespace fastdigits
