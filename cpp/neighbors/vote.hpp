#pragma once

#include <span>

#include "base/matrix.hpp"

namespace fastdigits {

struct Ballots {
  MatrixView<const int64_t> classes;  // of each query's neighbours, nearest first
  MatrixView<const double> weights;   // the same shape, none negative
  size_t class_count;
  bool ties_to_nearest;  // otherwise to the lowest class
};

// winners[query][i] is the class that leads after the first ks[i] neighbours; ks ascend.
// Throws std::invalid_argument for a class outside the range.
void count_votes(const Ballots& ballots, std::span<const int64_t> ks, MatrixView<int64_t> winners);

}  // namespace fastdigits
