// The N-tuple classifier. Each tuple compares a few features with thresholds; the outcomes, read
// as a binary number, address a row of per-class counters in that tuple's table.
#pragma once

#include <span>

#include "base/matrix.hpp"
#include "ntuple/tables.hpp"

namespace fastdigits::ntuple {

// Sums of this many 16-bit counters fit in 32 bits.
constexpr size_t most_tuples = size_t{1} << 16;

// A row for each tuple. A bit is on where its feature exceeds its threshold.
struct Tuples {
  MatrixView<const int32_t> features;
  MatrixView<const double> thresholds;
};

enum class Rule : uint8_t {
  margin,     // true class up, best rival down, unless the lead is at least the margin
  mistakes,   // true class up, if the sample is misread
  bleaching,  // true class up, always
};

// Learns from the samples in `order`, strictly one after another. Counters saturate.
// Hashed tables must each have more empty slots than there are samples in `order`.
// Returns how many samples caused an update.
size_t train(const Samples& samples, std::span<const int64_t> labels,
             std::span<const int64_t> order, const Tuples& tuples, Rule rule, int64_t margin,
             const Tables<int16_t>& tables);

// Each class's summed counters; or, with `bleach`, how many of its counters survive bleaching.
void score(const Samples& samples, const Tuples& tuples, const Tables<const int16_t>& tables,
           bool bleach, MatrixView<int32_t> scores);

// Copies hashed tables into empty, larger ones.
void rehash(const Tables<const int16_t>& from, const Tables<int16_t>& to);

}  // namespace fastdigits::ntuple
