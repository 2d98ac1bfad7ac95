// References prepared so that most pairs can be ruled out cheaply. A pair must pass, in turn:
//
//   1. the box around its leaf, in guide coordinates;
//   2. the scan over short codes;
//   3. the distance between its rows on the byte grid, which for bytes is the true one.
//
// Each gives a lower bound on the distance, so the result is exactly that of measuring every pair.
#pragma once

#include "neighbors/encoder.hpp"
#include "neighbors/grid.hpp"
#include "neighbors/groups.hpp"
#include "neighbors/plan.hpp"

namespace fastdigits {

struct Leaf {
  RowList rows;
  const uint32_t* codes = nullptr;
  Box box{};
  double grid_rounding = 0;  // the largest among its rows
  double code_rounding = 0;
};

struct Filter {
  Filter(const Points& references, Grid fitted, const Workload& workload);

  Grid grid;
  GridRows on_grid;
  Plan plan;
  Encoder encoder;
  Groups groups;
  Buffer<uint32_t> codes;
  std::vector<Leaf> leaves;
  PointColumns leaf_means;
  double sketch_slack;  // in grid steps, for float32 rounding in the sketches of a pair
};

}  // namespace fastdigits
