#include "neighbors/distance.hpp"

#include <algorithm>
#include <array>
#include <limits>

namespace fastdigits {

std::span<const double> ExactDistances::measure(size_t query, std::span<const uint32_t> rows) {
  if (all_bytes()) {
    measure_bytes(query, rows);
  } else {
    measure_points(query, 1, rows);
  }
  return distances_;
}

void ExactDistances::measure_each(size_t first_query, size_t end_query,
                                  std::span<const uint32_t> rows,
                                  const std::function<void(size_t, std::span<const double>)>& use) {
  if (all_bytes()) {
    for (size_t query = first_query; query < end_query; ++query) use(query, measure(query, rows));
    return;
  }
  for (size_t query = first_query; query < end_query; query += points_per_tile) {
    const size_t count = std::min(points_per_tile, end_query - query);
    measure_points(query, count, rows);
    for (size_t i = 0; i < count; ++i) {
      use(query + i, std::span(distances_).subspan(i * rows.size(), rows.size()));
    }
  }
}

void ExactDistances::measure_bytes(size_t query, std::span<const uint32_t> rows) {
  pacer_.add_work(rows.size() * features());
  distances_.resize(rows.size());
  sums_.resize(rows.size());
  space_.scan().byte_distances(queries_.bytes()->row(query), references_.bytes()->data,
                               queries_.features(), rows.data(), rows.size(), sums_.data());
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto sum = static_cast<double>(sums_[i]);
    distances_[i] = space_.is_cosine() ? byte_cosine_distance(sum, queries_.norm(query).squared,
                                                              references_.norm(rows[i]).squared)
                                       : space_.root(sum);
  }
}

void ExactDistances::measure_points(size_t first_query, size_t count,
                                    std::span<const uint32_t> rows) {
  const size_t size = features();
  pacer_.add_work(count * rows.size() * size);
  distances_.resize(count * rows.size());
  points_.resize(count * size);
  const size_t ahead = 2 + 256 / size;  // rows that are fetched early
  for (const uint32_t row : rows.first(std::min(rows.size(), ahead)))
    std::visit([&](const auto& view) { view.prefetch(row); }, references_.samples());
  for (size_t j = 0; j < count; ++j) queries_.copy_point(first_query + j, &points_[j * size]);
  for (size_t i = 0; i < rows.size(); ++i) {
    std::array<double, points_per_tile> sums{};
    references_.with_point(rows[i], [&]<class T>(const T* values, double scale) {
      const auto* view = std::get_if<MatrixView<const T>>(&references_.samples());
      const T* upcoming =
          view != nullptr && i + ahead < rows.size() ? view->row(rows[i + ahead]) : values;
      space_.rows<T>().differences(points_.data(), count, values, scale, size, upcoming,
                                   sums.data());
    });
    for (size_t j = 0; j < count; ++j) {
      const double distance = from_sum(sums[j], first_query + j, rows[i]);
      // Sorting is only memory-safe without NaN, which a caller's array may gain at any time.
      distances_[j * rows.size() + i] =
          std::isnan(distance) ? std::numeric_limits<double>::infinity() : distance;
    }
  }
}

void ExactDistances::from_sums(std::span<const double> sums, size_t query, size_t first_row,
                               double* out) {
  if (space_.metric == Metric::l2) {  // roots are much quicker in a loop without branches
    double unusual = 0;
#pragma omp simd reduction(+ : unusual)
    for (size_t i = 0; i < sums.size(); ++i) {
      out[i] = std::sqrt(sums[i]);
      unusual += sums[i] >= tiny_sum && sums[i] <= huge_sum ? 0.0 : 1.0;
    }
    if (unusual == 0) return;
  }
  for (size_t i = 0; i < sums.size(); ++i) out[i] = from_sum(sums[i], query, first_row + i);
}

inline double ExactDistances::from_sum(double sum, size_t query, size_t row) {
  if (space_.is_cosine()) {
    const RowNorm& a = queries_.norm(query);
    const RowNorm& b = references_.norm(row);
    if (a.squared == 0 || b.squared == 0) return 1;
    return a.holds_bytes && b.holds_bytes ? byte_valued_cosine(query, row) : std::min(sum / 2, 2.0);
  }
  if (space_.is_l1() || (sum >= tiny_sum && sum <= huge_sum)) return space_.root(sum);
  return rescaled_l2(query, row, sum < 1);
}

double ExactDistances::rescaled_l2(size_t query, size_t row, bool tiny) {
  // Large values shrink before they are subtracted; small differences grow afterwards.
  const double before = tiny ? 1 : 1 / rescaling;
  const double after = tiny ? rescaling : 1;
  const size_t size = features();
  scratch_.resize(2 * size);
  double* differences = scratch_.data();
  queries_.copy_scaled(query, before, differences);
  references_.copy_scaled(row, before, differences + size);
  for (size_t i = 0; i < size; ++i)
    differences[i] = (differences[i] - differences[size + i]) * after;
  return std::sqrt(space_.rows<double>().difference(differences, differences, 0, size)) /
         (before * after);
}

double ExactDistances::byte_valued_cosine(size_t query, size_t row) {
  scratch_.resize(features());
  queries_.copy_scaled(query, 1, scratch_.data());
  const double sum = references_.with_point(row, [&]<class T>(const T* values, double) {
    return space_.rows<T>().difference(scratch_.data(), values, 1, features());
  });
  return byte_cosine_distance(sum, queries_.norm(query).squared, references_.norm(row).squared);
}

}  // namespace fastdigits
