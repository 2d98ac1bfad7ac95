#include "neighbors/tree.hpp"

#include <array>
#include <numeric>

namespace fastdigits {
namespace {

template <bool Squared>
double power(double gap) {
  return Squared ? gap * gap : std::abs(gap);
}

// A sum above this is out of reach. A square that underflows or overflows is covered.
template <bool Squared>
double limit_of(const Shortlist& shortlist) {
  return power<Squared>(shortlist.reach()) + tiny_sum;
}

template <bool Squared>
double box_sum(const double* box, const double* query, size_t features) {
  double sum = 0;
  for (size_t j = 0; j < features; ++j) {
    sum += power<Squared>(query[j] - std::min(std::max(query[j], box[j]), box[features + j]));
  }
  return sum;
}

// The widest axis of a few of the rows, and their median along it.
std::pair<size_t, double> choose_cut(MatrixView<const double> points,
                                     std::span<const uint32_t> rows) {
  constexpr size_t size = 9;
  std::array<const double*, size> sample{};
  for (size_t i = 0; i < size; ++i)
    sample[i] = points.row(rows[(2 * i + 1) * rows.size() / (2 * size)]);
  std::array<double, Tree::most_features> widths{};
  for (size_t j = 0; j < points.columns; ++j) {
    for (size_t i = 0; i < size; ++i)
      widths[j] += std::abs(sample[i][j] - sample[(i + size / 2) % size][j]);
  }
  const auto axis = static_cast<size_t>(std::ranges::max_element(widths) - widths.begin());
  std::array<double, size> keys{};
  for (size_t i = 0; i < size; ++i) keys[i] = sample[i][axis];
  std::ranges::nth_element(keys, keys.begin() + size / 2);
  return {axis, keys[size / 2]};
}

// Returns how many rows go to the lower side: from an eighth to seven eighths of them.
size_t split(MatrixView<const double> points, std::span<uint32_t> rows, uint32_t* scratch) {
  const auto [axis, pivot] = choose_cut(points, rows);
  const auto key = [points, axis = axis](uint32_t row) { return points.row(row)[axis]; };
  size_t lower = 0;
  for (size_t i = 0; i < rows.size(); ++i) {  // without a branch, which could not be predicted
    const uint32_t row = scratch[i - lower] = rows[i];
    rows[lower] = row;
    lower += static_cast<size_t>(key(row) < pivot);
  }
  std::copy_n(scratch, rows.size() - lower, rows.data() + lower);
  if (std::min(lower, rows.size() - lower) >= rows.size() / 8) return lower;
  std::ranges::nth_element(rows, rows.begin() + std::ssize(rows) / 2, std::less(), key);
  return rows.size() / 2;
}

}  // namespace

Tree::Tree(const Points& references)
    : features_(references.features()),
      squared_(!references.space().is_l1()),
      rows_(references.size()),
      values_(rows_.size() * features_) {
  Buffer<double> copy(values_.size());
  parallel_for(copy.size(), size_t{1} << 16, [&](Block block) {
    std::visit(
        [&](auto view) {
          // Sorting is only memory-safe without NaN, which a caller's array may gain at any time.
          std::transform(view.data + block.first, view.data + block.end(), &copy[block.first],
                         [](double value) { return std::isnan(value) ? 0 : value; });
        },
        references.samples());
  });
  const MatrixView<const double> points{copy.data(), rows_.size(), features_};
  grow(points);
  boxes_ = Buffer<double>(2 * features_ * nodes_.size());
  parallel_for(nodes_.size(), 512, [&](Block block) {
    for (size_t node = block.first; node < block.end(); ++node) {
      if (nodes_[node].children == 0) fill_leaf(node, points);
    }
  });
  for (size_t node = nodes_.size(); node-- > 0;) {
    if (nodes_[node].children != 0) join_boxes(node);
  }
}

// Splits one level at a time.
void Tree::grow(MatrixView<const double> points) {
  std::iota(rows_.begin(), rows_.end(), 0);
  Buffer<uint32_t> scratch(rows_.size());
  nodes_.push_back({0, static_cast<uint32_t>(rows_.size())});
  for (size_t first = 0, end = 1; first < end; first = end, end = nodes_.size()) {
    size_t rows = 0;
    for (size_t node = first; node < end; ++node) {
      if (nodes_[node].count <= most_leaf_rows) continue;
      rows += nodes_[node].count;
      nodes_[node].children = static_cast<uint32_t>(nodes_.size());
      nodes_.resize(nodes_.size() + 2);
    }
    parallel_for(end - first, divide_up(8192 * (end - first), rows + 1), [&](Block block) {
      for (const Node& node : std::span(&nodes_[first + block.first], block.count)) {
        if (node.children == 0) continue;
        const auto lower = static_cast<uint32_t>(
            split(points, {&rows_[node.first], node.count}, &scratch[node.first]));
        nodes_[node.children] = {node.first, lower};
        nodes_[node.children + 1] = {node.first + lower, node.count - lower};
      }
    });
  }
}

void Tree::fill_leaf(size_t node, MatrixView<const double> points) {
  const Node& leaf = nodes_[node];
  double* values = &values_[leaf.first * features_];
  for (size_t j = 0; j < features_; ++j) {
    double low = unbounded;
    double high = -unbounded;
    for (const uint32_t row : std::span(&rows_[leaf.first], leaf.count)) {
      const double value = *values++ = points.row(row)[j];
      low = std::min(low, value);
      high = std::max(high, value);
    }
    box(node)[j] = low;
    box(node)[features_ + j] = high;
  }
}

void Tree::join_boxes(size_t node) {
  const double* a = box(nodes_[node].children);
  const double* b = box(nodes_[node].children + 1);
  for (size_t j = 0; j < 2 * features_; ++j) {
    box(node)[j] = j < features_ ? std::min(a[j], b[j]) : std::max(a[j], b[j]);
  }
}

size_t Tree::search(const Points& queries, size_t query, Shortlist& shortlist) const {
  std::array<double, most_features> point{};
  queries.copy_point(query, point.data());
  return squared_ ? visit<true>(nodes_[0], point.data(), shortlist)
                  : visit<false>(nodes_[0], point.data(), shortlist);
}

template <bool Squared>
size_t Tree::visit(const Node& node, const double* query, Shortlist& shortlist) const {
  if (node.children != 0) {
    const std::array sums{box_sum<Squared>(box(node.children), query, features_),
                          box_sum<Squared>(box(node.children + 1), query, features_)};
    const auto nearer = static_cast<size_t>(sums[1] < sums[0]);
    size_t rows = 0;
    for (const size_t side : {nearer, 1 - nearer}) {
      if (sums[side] > limit_of<Squared>(shortlist)) break;
      rows += visit<Squared>(nodes_[node.children + side], query, shortlist);
    }
    return rows;
  }
  std::array<double, most_leaf_rows> sums;
  const double* values = &values_[node.first * features_];
  for (size_t i = 0; i < node.count; ++i) sums[i] = power<Squared>(values[i] - query[0]);
  for (size_t j = 1; j < features_; ++j) {
    for (size_t i = 0; i < node.count; ++i)
      sums[i] += power<Squared>(values[j * node.count + i] - query[j]);
  }
  std::array<uint8_t, most_leaf_rows> near;
  size_t count = 0;
  const double limit = limit_of<Squared>(shortlist);
  for (size_t i = 0; i < node.count; ++i) {
    near[count] = static_cast<uint8_t>(i);
    count += static_cast<size_t>(sums[i] <= limit);
  }
  const auto root = [](double sum) { return Squared ? std::sqrt(sum) : sum; };
  for (const size_t i : std::span(near).first(count)) {
    shortlist.add(rows_[node.first + i], root(std::clamp(sums[i] - tiny_sum, 0.0, huge_sum)),
                  root(sums[i] + tiny_sum));
  }
  return node.count;
}

}  // namespace fastdigits
