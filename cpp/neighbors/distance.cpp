#include "neighbors/distance.hpp"

#include <algorithm>
#include <limits>

namespace fastdigits {

double byte_cosine_distance(double squared_distance, const RowNorm& a, const RowNorm& b) {
  const double dot = (a.squared + b.squared - squared_distance) / 2;
  if (dot == 0) return 1;
  // One division of whole numbers, so that equal angles tie exactly.
  return 1 - std::sqrt(std::min(dot * dot / (a.squared * b.squared), 1.0));
}

std::span<const double> ExactDistances::measure(size_t query, std::span<const uint32_t> rows) {
  pacer_.add_work(rows.size() * queries_.features());
  distances_.resize(rows.size());
  if (queries_.bytes() != nullptr && references_.bytes() != nullptr) {
    measure_bytes(query, rows);
    return distances_;
  }
  point_.resize(queries_.features());
  queries_.copy_point(query, point_.data());
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i + 1 < rows.size() && rows[i + 1] != rows[i] + 1) {
      std::visit([&](const auto& view) { view.prefetch(rows[i + 1]); }, references_.samples());
    }
    const double distance =
        space_.is_cosine() ? cosine_distance(query, rows[i]) : norm_distance(rows[i]);
    // Sorting is only memory-safe without NaN, which a caller's array may gain at any time.
    distances_[i] = std::isnan(distance) ? std::numeric_limits<double>::infinity() : distance;
  }
  return distances_;
}

void ExactDistances::measure_bytes(size_t query, std::span<const uint32_t> rows) {
  sums_.resize(rows.size());
  space_.scan().byte_distances(queries_.bytes()->row(query), references_.bytes()->data,
                               queries_.features(), rows.data(), rows.size(), sums_.data());
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto sum = static_cast<double>(sums_[i]);
    distances_[i] = space_.is_cosine()
                        ? byte_cosine_distance(sum, queries_.norm(query), references_.norm(rows[i]))
                        : space_.root(sum);
  }
}

double ExactDistances::point_difference(size_t row) const {
  return references_.with_point(row, [&]<class T>(const T* values, double scale) {
    return space_.rows<T>().difference(point_.data(), values, scale, point_.size());
  });
}

double ExactDistances::norm_distance(size_t row) {
  const double sum = point_difference(row);
  if (space_.is_l1() || (sum >= tiny_sum && sum <= huge_sum)) return space_.root(sum);
  return rescaled_l2(row, sum < 1);
}

double ExactDistances::rescaled_l2(size_t row, bool tiny) {
  // Large values shrink before they are subtracted; small differences grow afterwards.
  const double before = tiny ? 1 : 1 / rescaling;
  const double after = tiny ? rescaling : 1;
  const size_t size = point_.size();
  scratch_.resize(size);
  references_.copy_scaled(row, before, scratch_.data());
  for (size_t i = 0; i < size; ++i) scratch_[i] = (point_[i] * before - scratch_[i]) * after;
  const double sum = space_.rows<double>().difference(scratch_.data(), scratch_.data(), 0, size);
  return std::sqrt(sum) / (before * after);
}

double ExactDistances::cosine_distance(size_t query, size_t row) {
  const RowNorm& a = queries_.norm(query);
  const RowNorm& b = references_.norm(row);
  if (a.squared == 0 || b.squared == 0) return 1;
  if (!a.holds_bytes || !b.holds_bytes) return std::min(point_difference(row) / 2, 2.0);
  scratch_.resize(point_.size());
  queries_.copy_scaled(query, 1, scratch_.data());
  const double sum = references_.with_point(row, [&]<class T>(const T* values, double) {
    return space_.rows<T>().difference(scratch_.data(), values, 1, scratch_.size());
  });
  return byte_cosine_distance(sum, a, b);
}

}  // namespace fastdigits
