// The search's inner loop: compares short signed codes of queries with a leaf of references, and
// picks out the pairs that are close enough to deserve a second look.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fastdigits {

constexpr std::size_t leaf_rows = 256;
constexpr std::size_t max_scan_queries = 8;
constexpr std::size_t max_panel_rows = 64;  // the scan reads whole panels, even past the last row

// A code's width is a multiple of this.
constexpr std::size_t code_width_step = 16;

// An L2 code is cut into runs, and a run into two halves: positions 0, 1, 4, 5... and 2, 3, 6, 7...
// Capping the norm of each half lets its dot product be summed in 16 bits.
constexpr std::size_t code_run = 64;

// code = (coordinates - centre) * scale, pulled inside the two limits and rounded.
struct CodeFormat {
  std::size_t width;
  const float* centre;
  float scale;
  float max_half_norm;  // before rounding; L2 only
};

// The distance between two codes is at least the sum of their score and the query's `base`.
// For L2 that is half the squared distance.
struct alignas(64) LeafScores {
  int32_t of_row[leaf_rows];
};

struct BytePair {
  const uint8_t* query;
  const uint8_t* reference;
};

// Axis-aligned boxes, stored axis by axis. A point is a box with low == high.
struct BoxList {
  const float* low;
  const float* high;
  std::size_t count;
  std::size_t axes;
};

// Lists each i for which square - 2 * products[i] is not above limits[i], as with NaN it is not,
// and returns how many there are. `count` is whole vectors. May write up to four entries more.
using ListNear = std::size_t (*)(const float* products, const float* limits, std::size_t count,
                                 float square, uint32_t* out);

struct ScanKernels {
  int max_code;
  float max_half_norm;
  float max_deviation;       // the root mean square at which few halves reach that norm
  float speed;               // of the scan against byte_distances, with AVX2 as 1
  std::size_t tile_queries;  // at most max_scan_queries

  // Returns the rounding error, summed in the metric's own power.
  float (*encode)(const float* coordinates, const CodeFormat& format, int8_t* code);

  // Words that one packed code takes; a leaf takes leaf_rows times as many.
  std::size_t (*packed_words)(std::size_t width);

  // Returns the query's base.
  int32_t (*pack_query)(const int8_t* code, std::size_t width, uint32_t* packed);
  void (*pack_reference)(const int8_t* code, std::size_t width, std::size_t row, uint32_t* leaf);

  // Scores up to tile_queries queries against a leaf. Scores past `rows` mean nothing.
  void (*scan)(const uint32_t* const* queries, std::size_t query_count, const uint32_t* leaf,
               std::size_t rows, std::size_t width, LeafScores* out);

  // Lists tag + row for each row that scores at most `limit`, and returns how many there are.
  // May write up to four entries more.
  std::size_t (*select)(const LeafScores& scores, std::size_t rows, int32_t limit, uint32_t tag,
                        uint32_t* out);

  // A limit that `count` of the rows meet, or not many more.
  int32_t (*limit_for)(const LeafScores& scores, std::size_t rows, std::size_t count);

  // Exact distances, in the metric's own power, from `query` to the listed rows of a byte matrix.
  void (*byte_distances)(const uint8_t* query, const uint8_t* matrix, std::size_t columns,
                         const uint32_t* rows, std::size_t count, uint64_t* out);

  void (*pair_distances)(const BytePair* pairs, std::size_t count, std::size_t columns,
                         uint64_t* out);

  // The distance, in the metric's own power, from one box to each box of a list.
  void (*box_gaps)(const float* low, const float* high, const BoxList& boxes, float* out);
};

}  // namespace fastdigits
