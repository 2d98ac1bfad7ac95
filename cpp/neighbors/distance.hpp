// The distances that users see. Each is a function of its two rows' values alone: not of their
// dtype, the other rows, the instruction set or the route that the search took.
#pragma once

#include <span>
#include <vector>

#include "base/parallel.hpp"
#include "neighbors/points.hpp"

namespace fastdigits {

// From the exact sum of squared differences between two rows of byte values, and their squared
// norms.
inline double byte_cosine_distance(double squared_distance, double a, double b) {
  const double dot = (a + b - squared_distance) / 2;
  // One division of whole numbers, so that equal angles tie exactly. A row of zeros gives 0 / 1.
  const double squared_cosine = dot * dot / std::max(a * b, 1.0);
  return 1 - std::sqrt(std::min(squared_cosine, 1.0));
}

// Holds scratch space, so each worker needs its own.
class ExactDistances {
 public:
  ExactDistances(const Points& queries, const Points& references)
      : queries_(queries), references_(references), space_(references.space()) {}

  size_t features() const { return queries_.features(); }

  // The results last until the next call.
  std::span<const double> measure(size_t query, std::span<const uint32_t> rows);

  // Calls use(query, distances) for each of several consecutive queries, which is quicker.
  void measure_each(size_t first_query, size_t end_query, std::span<const uint32_t> rows,
                    const std::function<void(size_t, std::span<const double>)>& use);

  // Turns the sums between a query and consecutive rows, from `first_row` on, into distances.
  void from_sums(std::span<const double> sums, size_t query, size_t first_row, double* out);

 private:
  bool all_bytes() const { return queries_.bytes() != nullptr && references_.bytes() != nullptr; }
  void measure_bytes(size_t query, std::span<const uint32_t> rows);
  void measure_points(size_t first_query, size_t count, std::span<const uint32_t> rows);
  double from_sum(double sum, size_t query, size_t row);
  double rescaled_l2(size_t query, size_t row, bool tiny);
  double byte_valued_cosine(size_t query, size_t row);

  const Points& queries_;
  const Points& references_;
  Space space_;
  Pacer pacer_;
  std::vector<double> points_;
  std::vector<double> scratch_;
  std::vector<uint64_t> sums_;
  std::vector<double> distances_;
};

}  // namespace fastdigits
