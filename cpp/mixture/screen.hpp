// Rules out, from rough distances, components that do not matter to a row. Whatever it rules out,
// the tolerance would also have left out: it changes no score, and a fit only in rounding.
#pragma once

#include <memory>

#include "mixture/components.hpp"

namespace fastdigits {

constexpr double float_rounding = 0x1p-24;

class Screen {
 public:
  Screen(const Components& components, const Samples& samples)
      : components_(components), samples_(samples), bounds_(components.count) {}
  virtual ~Screen() = default;

  Buffer<float> new_scratch() const;

  // Sets a mask for each component, with a bit for each of up to group_rows rows.
  void apply(size_t first, size_t count, Buffer<float>& scratch, uint64_t* masks) const;

 protected:
  size_t width() const { return components_.padded_count(); }

  // The true squared distance is within a factor `growth` of the rough one, give or take `fixed`
  // and `by_size` times the row's size.
  void set_growth(double growth) { slope_ = static_cast<float>(growth / 2); }
  void set_errors(size_t component, double fixed, double by_size);

  const Components& components_;
  Samples samples_;

 private:
  // The floats of scratch space that `measure` needs for each row.
  virtual size_t scratch_per_row() const = 0;

  // Fills in distances[component * group_rows + row], with room for width(), and each row's size.
  virtual void measure(size_t first, size_t count, float* scratch, float* sizes,
                       float* distances) const = 0;

  std::vector<ComponentBounds> bounds_;
  float slope_ = 0;
};

using ScreenPointer = std::unique_ptr<const Screen>;

// The quickest for most data, but loose where a component is far narrower in some features than
// the mixture is. Null if the rows are too wide for its sums.
ScreenPointer dense_screen(const Components& components, const Samples& samples);

// Like the paper of a picture: for each feature, the value that most rows have, if one does.
struct Background {
  std::vector<double> values;
  double share;  // of the values in a sample of the rows
};

Background find_background(const Samples& samples);

// Tighter, and spends nothing on the background. Null if float32 cannot hold its terms.
ScreenPointer sparse_screen(const Components& components, const Samples& samples,
                            std::vector<double> background);

// Whichever a trial on a few rows finds cheapest; null if that is to evaluate every pair.
ScreenPointer choose_screen(const Components& components, const Samples& samples);

}  // namespace fastdigits
