// A k-d tree, for rows of so few features that boxes rule out nearly everything. It keeps them in
// float64, because a byte grid is far coarser than the gaps between such rows.
#pragma once

#include "base/buffer.hpp"
#include "neighbors/shortlist.hpp"

namespace fastdigits {

class Tree {
 public:
  static constexpr size_t most_features = 15;

  // For L1 and L2.
  explicit Tree(const Points& references);

  // Offers every row that may be within the shortlist's reach, nearer leaves first. Returns how
  // many rows it looked at.
  size_t search(const Points& queries, size_t query, Shortlist& shortlist) const;

 private:
  static constexpr size_t most_leaf_rows = 32;

  struct Node {
    uint32_t first;  // in rows_
    uint32_t count;
    uint32_t children = 0;  // the first of two, or 0 for a leaf
  };

  void grow(MatrixView<const double> points);
  void fill_leaf(size_t node, MatrixView<const double> points);
  void join_boxes(size_t node);

  template <bool Squared>
  size_t visit(const Node& node, const double* query, Shortlist& shortlist) const;

  double* box(size_t node) { return &boxes_[2 * features_ * node]; }
  const double* box(size_t node) const { return &boxes_[2 * features_ * node]; }

  size_t features_;
  bool squared_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> rows_;
  Buffer<double> values_;  // leaf by leaf, and feature by feature within a leaf
  Buffer<double> boxes_;   // each node's lowest values, then its highest
};

}  // namespace fastdigits
