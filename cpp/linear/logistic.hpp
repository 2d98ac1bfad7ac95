// The weighted log loss of a linear model and its gradient, in one pass over the rows.
//
// Each block of rows is centred, scored, turned into residuals and multiplied back while it is in
// cache. The vectors run along the features in both products, so the classes are never padded.
#pragma once

#include "linear/affine.hpp"
#include "linear/moments.hpp"

namespace fastdigits {

// A map with one output scores class 1 against a score of 0 for class 0.
inline size_t class_count(const Affine& map) {
  return map.weights.rows == 1 ? 2 : map.weights.rows;
}

// Labels are below class_count(map). Each row of `gradient` is one output's, with the bias last.
// For an exact gradient, the centre must be representable in T.
template <class T>
double logistic_loss(const Samples& samples, std::span<const int32_t> labels, RowWeights weights,
                     const Affine& map, MatrixView<double> gradient);

}  // namespace fastdigits
