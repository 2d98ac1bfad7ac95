#include "features/ink.hpp"

#include <algorithm>
#include <cmath>

namespace fastdigits {
namespace {

// A steeper slant than 45 degrees is that of a flat stroke, which no shear makes upright.
constexpr double max_slant = 1;

// A pixel is a unit square, so even a single line of ink has this variance across it.
constexpr double least_variance = 1.0 / 12;

// Calls body(pixel, index of its value). Grey images get a loop of their own, which vectorises.
template <class Body>
void for_each_pixel(ImageShape shape, size_t channel, const Body& body) {
  const size_t pixels = shape.pixels();
  if (shape.channels == 1) {
    for (size_t pixel = 0; pixel < pixels; ++pixel) body(pixel, pixel);
  } else {
    for (size_t pixel = 0; pixel < pixels; ++pixel) body(pixel, pixel * shape.channels + channel);
  }
}

// For bytes, single precision is twice as fast, and a quotient rounds to the same ink.
template <class T>
using Real = std::conditional_t<std::is_integral_v<T>, float, double>;

template <class T>
std::pair<T, T> extremes(const T* channel, ImageShape shape) {
  const auto over = [&](auto stride) {
    T low = channel[0];
    T high = channel[0];
    const size_t pixels = shape.pixels();
#pragma omp simd reduction(min : low) reduction(max : high)
    for (size_t pixel = 0; pixel < pixels; ++pixel) {
      const T value = channel[pixel * stride];
      low = value < low ? value : low;
      high = value > high ? value : high;
    }
    return std::pair(low, high);
  };
  return shape.channels == 1 ? over(std::integral_constant<size_t, 1>()) : over(shape.channels);
}

template <class T>
double border_median(const T* channel, ImageShape shape, std::vector<double>& border) {
  double* next = border.data();
  const auto take = [&](size_t y, size_t x) {
    *next++ = channel[(y * shape.width + x) * shape.channels];
  };
  for (size_t x = 0; x < shape.width; ++x) {
    take(0, x);
    take(shape.height - 1, x);
  }
  for (size_t y = 0; y < shape.height; ++y) {
    take(y, 0);
    take(y, shape.width - 1);
  }
  // Clean paper needs no sorting.
  const auto half = std::ssize(border) / 2;
  if (std::ranges::count(border, border[0]) > half) return border[0];
  std::ranges::nth_element(border, border.begin() + half);
  return *std::max_element(border.begin(), border.begin() + half) / 2 + border.begin()[half] / 2;
}

double centre_of(size_t size) { return static_cast<double>(size - 1) / 2; }

// A position between two pixels.
struct Between {
  explicit Between(double position)
      : first(static_cast<ptrdiff_t>(std::floor(position))),
        second_share(static_cast<float>(position - static_cast<double>(first))) {}

  ptrdiff_t first;
  float second_share;
};

// target[x] += weight * source[x + offset], wherever both exist.
void add_shifted(const float* source, ptrdiff_t offset, float weight, ptrdiff_t size,
                 float* target) {
  const ptrdiff_t end = std::min(size, size - offset);
#pragma omp simd
  for (ptrdiff_t x = std::max<ptrdiff_t>(0, -offset); x < end; ++x)
    target[x] += weight * source[x + offset];
}

// target[x] = source[x + (first + second_share) * step], interpolated, with zeros outside.
void shift(const float* source, Between by, size_t step, size_t size, float* target) {
  const auto stride = static_cast<ptrdiff_t>(step);
  const auto length = static_cast<ptrdiff_t>(size);
  std::fill_n(target, size, 0.0F);
  add_shifted(source, by.first * stride, 1 - by.second_share, length, target);
  add_shifted(source, (by.first + 1) * stride, by.second_share, length, target);
}

}  // namespace

Ink::Ink(ImageShape shape)
    : shape_(shape),
      levels_(shape.channels),
      border_(2 * (shape.height + shape.width)),
      planes_(shape.values()),
      moved_(shape.pixels()),
      column_sums_(3 * shape.width) {}

template <class T>
void Ink::read(const T* image) {
  double strongest = 0;
  for (size_t channel = 0; channel < shape_.channels; ++channel) {
    const auto [low, high] = extremes(image + channel, shape_);
    const double paper = border_median(image + channel, shape_, border_) / 2;
    const double above = high / 2.0 - paper;
    const double below = paper - low / 2.0;
    levels_[channel] = {paper, above >= below ? 1.0 : -1.0, static_cast<double>(low),
                        static_cast<double>(high)};
    strongest = std::max({strongest, above, below});
  }
  for (size_t channel = 0; channel < shape_.channels; ++channel) {
    levels_[channel].contrast *= strongest;
    const auto paper = static_cast<Real<T>>(levels_[channel].paper);
    const auto contrast = static_cast<Real<T>>(strongest > 0 ? levels_[channel].contrast : 1);
    float* ink = planes_.data() + channel * shape_.pixels();
    for_each_pixel(shape_, channel, [&](size_t pixel, size_t index) {
      ink[pixel] = static_cast<float>((static_cast<Real<T>>(image[index]) / 2 - paper) / contrast);
    });
  }
}

template <class T>
void Ink::write(T* image) const {
  for (size_t channel = 0; channel < shape_.channels; ++channel) {
    const auto paper = static_cast<Real<T>>(levels_[channel].paper);
    const auto contrast = static_cast<Real<T>>(levels_[channel].contrast);
    const auto low = static_cast<Real<T>>(levels_[channel].low);
    const auto high = static_cast<Real<T>>(levels_[channel].high);
    const float* ink = plane(channel).data;
    for_each_pixel(shape_, channel, [=](size_t pixel, size_t index) {
      const Real<T> value = std::min(std::max(low, 2 * (paper + ink[pixel] * contrast)), high);
      image[index] = static_cast<T>(std::is_integral_v<T> ? value + 0.5F : value);
    });
  }
}

Pose Ink::pose() {
  // Each column sums its own ink times 1, y and y squared, so vectors do not reorder the sums.
  const size_t width = shape_.width;
  std::ranges::fill(column_sums_, 0.0F);
  float* sums = column_sums_.data();
  for (size_t channel = 0; channel < shape_.channels; ++channel) {
    for (size_t row = 0; row < shape_.height; ++row) {
      const float* ink = plane(channel).row(row);
      const auto y = static_cast<float>(static_cast<double>(row) - centre_of(shape_.height));
#pragma omp simd
      for (size_t x = 0; x < width; ++x) {
        const float mass = ink[x] > 0 ? ink[x] : 0;
        sums[x] += mass;
        sums[width + x] += mass * y;
        sums[2 * width + x] += mass * y * y;
      }
    }
  }
  double mass = 0, sum_x = 0, sum_y = 0, sum_xx = 0, sum_xy = 0, sum_yy = 0;
  for (size_t column = 0; column < width; ++column) {
    const double x = static_cast<double>(column) - centre_of(width);
    mass += sums[column];
    sum_x += sums[column] * x;
    sum_y += sums[width + column];
    sum_xx += sums[column] * x * x;
    sum_xy += sums[width + column] * x;
    sum_yy += sums[2 * width + column];
  }
  if (!(mass > 0 && std::isfinite(mass))) return {};
  const double x = sum_x / mass;
  const double y = sum_y / mass;
  const double variance_x = sum_xx / mass - x * x;
  const double variance_y = std::max(sum_yy / mass - y * y, least_variance);
  const double covariance = sum_xy / mass - x * y;
  const double slant = std::clamp(covariance / variance_y, -max_slant, max_slant);
  const double upright_variance = variance_x - slant * (2 * covariance - slant * variance_y);
  return {x, y, slant, std::sqrt(std::max(upright_variance, least_variance)),
          std::sqrt(variance_y)};
}

void Ink::deskew() {
  const Pose found = pose();
  const size_t width = shape_.width;
  for (size_t channel = 0; channel < shape_.channels; ++channel) {
    float* ink = planes_.data() + channel * shape_.pixels();
    shift(ink, Between(found.y), width, shape_.pixels(), moved_.data());
    for (size_t row = 0; row < shape_.height; ++row) {
      const double y = static_cast<double>(row) - centre_of(shape_.height);
      shift(&moved_[row * width], Between(found.x + found.slant * y), 1, width, ink + row * width);
    }
  }
}

template void Ink::read(const uint8_t*);
template void Ink::read(const float*);
template void Ink::read(const double*);
template void Ink::write(uint8_t*) const;
template void Ink::write(float*) const;
template void Ink::write(double*) const;

}  // namespace fastdigits
