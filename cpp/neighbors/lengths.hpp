#pragma once

#include "neighbors/distance.hpp"
#include "neighbors/quantile.hpp"

namespace fastdigits {

// Of the lengths between rows: the usual one, and its standard deviation.
struct Lengths {
  double usual = 0;
  double spread = 0;
};

// From a few rows to a few dozen.
inline Lengths sample_lengths(const Points& references) {
  ExactDistances exact(references, references);
  const std::vector<uint32_t> rows = spread_rows(references.size(), 35);
  constexpr size_t probes = 3;
  Lengths lengths;
  for (size_t probe = 0; probe < probes; ++probe) {
    const auto measured = exact.measure(rows[probe * rows.size() / probes], rows);
    const std::vector<double> distances(measured.begin(), measured.end());
    const auto length = [&](double fraction) {
      return references.space().length_of(quantile(distances, fraction));
    };
    lengths.usual += length(0.5) / probes;
    lengths.spread += (length(0.86) - length(0.18)) / 2 / probes;
  }
  return lengths;
}

}  // namespace fastdigits
