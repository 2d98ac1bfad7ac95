// |a + b| <= |a| + |b|, so any grouping is safe for L1. A good one loses little: it joins features
// whose differences tend to have the same sign, such as neighbouring pixels.
#include <algorithm>
#include <limits>
#include <numeric>

#include "base/parallel.hpp"
#include "neighbors/projection.hpp"

namespace fastdigits {
namespace {

class GroupSketch final : public Sketch {
 public:
  GroupSketch(ByteMatrix membership, const Kernels& kernels)
      : Sketch(membership.rows), projection_(membership, kernels) {}

  void apply(ByteMatrix bytes, RowList rows, float* out) const override {
    projection_.apply(bytes, rows, [&](size_t index, const uint32_t* sums) {
      std::transform(sums, sums + width(), out + index * width(),
                     [](int32_t sum) { return static_cast<float>(sum); });
    });
  }

 private:
  ByteProjection projection_;
};

// Groups are named after one of their features. The covariance of sums is a sum of covariances, so
// a merge only adds one row and column to another.
class Grouping {
 public:
  Grouping(const CentredSample& sample, size_t features, const Kernels& kernels)
      : stride_(sample.stride),
        covariance_(features * stride_),
        variance_(features),
        groups_(features),
        group_of_(features) {
    multiply_in_parallel({features, stride_, sample.rows, sample.values.data(), 1, stride_,
                          sample.values.data(), stride_, covariance_.data(), stride_},
                         kernels);
    for (size_t j = 0; j < features; ++j) variance_[j] = covariance_[j * stride_ + j];
    std::iota(groups_.begin(), groups_.end(), 0);
    group_of_ = groups_;
  }

  // Merging the quietest group each time leaves ranges that suit one common scale.
  void reduce_to(size_t count) {
    while (groups_.size() > count) {
      checkpoint();
      const auto quietest =
          std::ranges::min_element(groups_, {}, [&](size_t g) { return variance_[g]; });
      const size_t merged = *quietest;
      groups_.erase(quietest);
      merge(merged, best_partner(merged));
    }
  }

  SketchPointer sketch(const Kernels& kernels) const {
    const size_t features = group_of_.size();
    std::vector<uint8_t> membership;
    for (const size_t group : groups_) {
      for (const size_t owner : group_of_) membership.push_back(owner == group ? 1 : 0);
    }
    return std::make_shared<GroupSketch>(ByteMatrix{membership.data(), groups_.size(), features},
                                         kernels);
  }

 private:
  float joint_variance(size_t a, size_t b) const {
    return std::max(variance_[a] + variance_[b] + 2 * covariance_[a * stride_ + b], 0.0F);
  }

  // A mean absolute difference is about proportional to a standard deviation.
  size_t best_partner(size_t group) const {
    size_t best = groups_.front();
    float least_loss = std::numeric_limits<float>::infinity();
    for (const size_t other : groups_) {
      const float loss = std::sqrt(variance_[other]) - std::sqrt(joint_variance(group, other));
      if (loss < least_loss) {
        least_loss = loss;
        best = other;
      }
    }
    return best;
  }

  void merge(size_t merged, size_t into) {
    variance_[into] = joint_variance(merged, into);
    for (const size_t other : groups_) {
      covariance_[other * stride_ + into] = covariance_[into * stride_ + other] +=
          covariance_[merged * stride_ + other];
    }
    std::ranges::replace(group_of_, merged, into);
  }

  size_t stride_;
  Buffer<float> covariance_;
  std::vector<float> variance_;
  std::vector<size_t> groups_;
  std::vector<size_t> group_of_;
};

}  // namespace

SketchFamily group_sketches(ByteMatrix bytes, RowList sample, std::span<const size_t> widths,
                            const Kernels& kernels) {
  Grouping grouping(CentredSample(bytes, sample), bytes.columns, kernels);
  SketchFamily family;
  for (size_t i = widths.size(); i-- > 0;) {
    grouping.reduce_to(widths[i]);
    family.choices.push_back(grouping.sketch(kernels));
  }
  grouping.reduce_to(guide_width);
  family.guide = grouping.sketch(kernels);
  return family;
}

}  // namespace fastdigits
