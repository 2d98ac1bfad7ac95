#include "neighbors/groups.hpp"

#include <algorithm>
#include <numeric>

#include "base/parallel.hpp"
#include "neighbors/points.hpp"

namespace fastdigits {

Groups::Groups(ByteMatrix bytes, const Sketch& guide, size_t group_size)
    : group_size_(group_size), points_(bytes.rows), order_(bytes.rows) {
  std::iota(order_.begin(), order_.end(), 0);
  parallel_for(bytes.rows, 4 * rows_per_pass(bytes.columns), [&](Block block) {
    guide.apply(bytes, RowList(order_).subspan(block.first, block.count),
                reinterpret_cast<float*>(&points_[block.first]));
  });
  // Cuts fall on multiples of the group size, so only the last group is short.
  for (size_t parts = 1; parts < count(); parts *= 2) {
    const auto cut = [&](size_t half) {
      return std::min(count() * half / (2 * parts) * group_size, order_.size());
    };
    parallel_for(parts, divide_up(4096 * parts, order_.size()), [&](Block block) {
      for (size_t part = block.first; part < block.end(); ++part) {
        const size_t first = cut(2 * part);
        split(std::span(order_).subspan(first, cut(2 * part + 2) - first),
              cut(2 * part + 1) - first);
      }
    });
  }
}

RowList Groups::rows(size_t group) const {
  const size_t first = group * group_size_;
  return RowList(order_).subspan(first, std::min(group_size_, order_.size() - first));
}

Box Groups::box(size_t group) const {
  const RowList members = rows(group);
  Box box{point(members[0]), point(members[0]), {}};
  for (const uint32_t row : members) {
    const GuidePoint& values = point(row);
#pragma omp simd
    for (size_t axis = 0; axis < guide_width; ++axis) {
      const float value = values[axis];
      box.low[axis] = value < box.low[axis] ? value : box.low[axis];
      box.high[axis] = value > box.high[axis] ? value : box.high[axis];
      box.mean[axis] += value;
    }
  }
  for (float& value : box.mean) value /= static_cast<float>(members.size());
  return box;
}

size_t Groups::widest_axis(std::span<const uint32_t> rows) const {
  GuidePoint sum{};
  GuidePoint squares{};
  float count = 0;
  for (size_t i = 0; i < rows.size(); i += divide_up(rows.size(), 128), ++count) {
    for (size_t axis = 0; axis < guide_width; ++axis) {
      const float offset = point(rows[i])[axis] - point(rows[0])[axis];
      sum[axis] += offset;
      squares[axis] += offset * offset;
    }
  }
  for (size_t axis = 0; axis < guide_width; ++axis) squares[axis] -= sum[axis] * sum[axis] / count;
  return static_cast<size_t>(std::ranges::max_element(squares) - squares.begin());
}

void Groups::split(std::span<uint32_t> rows, size_t middle) const {
  if (middle == 0 || middle == rows.size()) return;
  // A counting sort into 256 bins is far quicker than an exact median, and nearly as good.
  constexpr size_t bins = 256;
  const size_t axis = widest_axis(rows);
  std::vector<float> keys(rows.size());
  std::ranges::transform(rows, keys.begin(), [&](uint32_t row) { return point(row)[axis]; });
  float low = keys[0];
  float high = keys[0];
#pragma omp simd reduction(min : low) reduction(max : high)
  for (size_t i = 0; i < keys.size(); ++i) {
    low = keys[i] < low ? keys[i] : low;
    high = keys[i] > high ? keys[i] : high;
  }
  const float bins_per_unit = (bins - 1) / (high - low + 1e-3F);
  const auto bin = [&](float key) { return static_cast<uint8_t>((key - low) * bins_per_unit); };
  std::array<uint32_t, bins> next{};
  for (const float key : keys) ++next[bin(key)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), uint32_t{0});
  const std::vector<uint32_t> unsorted(rows.begin(), rows.end());
  for (size_t i = 0; i < keys.size(); ++i) rows[next[bin(keys[i])]++] = unsorted[i];
}

}  // namespace fastdigits
