#include "neighbors/pairwise.hpp"

#include <numeric>

#include "base/parallel.hpp"
#include "neighbors/distance.hpp"
#include "neighbors/point_panels.hpp"
#include "neighbors/projection.hpp"

namespace fastdigits {
namespace {

// The part of the output that one task fills.
struct Patch {
  Block rows;
  Block columns;
};

void for_each_patch(MatrixView<double> out, size_t height, size_t width,
                    const std::function<void(const Patch&)>& fill) {
  const size_t across = divide_up(out.columns, width);
  parallel_for(divide_up(out.rows, height) * across, 1, [&](Block task) {
    const auto stretch = [&](size_t first, size_t step, size_t size) {
      return Block{first, std::min(step, size - first), task.worker};
    };
    fill({stretch(task.first / across * height, height, out.rows),
          stretch(task.first % across * width, width, out.columns)});
  });
}

std::vector<uint32_t> numbers_of(Block block) {
  std::vector<uint32_t> numbers(block.count);
  std::iota(numbers.begin(), numbers.end(), block.first);
  return numbers;
}

void fill_pair_by_pair(const Points& left, const Points& right, MatrixView<double> out) {
  const size_t width = std::min<size_t>(rows_per_pass(2 * left.features()), 256);
  for_each_patch(out, 120, width, [&](const Patch& patch) {
    ExactDistances(left, right)
        .measure_each(patch.rows.first, patch.rows.end(), numbers_of(patch.columns),
                      [&](size_t row, std::span<const double> distances) {
                        std::ranges::copy(distances, out.row(row) + patch.columns.first);
                      });
  });
}

class PanelFiller {
 public:
  PanelFiller(const Points& left, const Points& right, size_t height, size_t width)
      : space_(left.space()),
        exact_(left, right),
        left_(left, height),
        right_(right, width),
        stride_(round_up(width, space_.kernels->panel_distances.panel_rows)),
        sums_(band_rows * stride_) {}

  void fill(const Patch& patch, MatrixView<double> out) {
    const PanelDistanceKernels& kernels = space_.kernels->panel_distances;
    const auto sum_panels = space_.is_l1() ? kernels.l1 : kernels.l2;
    if (packed_row_ != patch.rows.first)
      left_.pack(packed_row_ = patch.rows.first, patch.rows.count);
    right_.pack(patch.columns.first, patch.columns.count);
    for (size_t band = 0; band < patch.rows.count; band += band_rows) {
      checkpoint();
      const size_t height = std::min(band_rows, patch.rows.count - band);
      for (size_t j = 0; j < patch.columns.count; j += kernels.panel_rows) {
        for (size_t i = 0; i < height; i += kernels.panel_rows) {
          sum_panels(left_.at(band + i), right_.at(j), exact_.features(), &sums_[i * stride_ + j],
                     stride_);
        }
      }
      for (size_t i = 0; i < height; ++i) {
        const size_t row = patch.rows.first + band + i;
        exact_.from_sums({&sums_[i * stride_], patch.columns.count}, row, patch.columns.first,
                         out.row(row) + patch.columns.first);
      }
    }
  }

 private:
  static constexpr size_t band_rows = 16;  // whole panels on every instruction set

  Space space_;
  ExactDistances exact_;
  PointPanels left_;
  PointPanels right_;
  size_t packed_row_ = SIZE_MAX;
  size_t stride_;
  Buffer<double> sums_;
};

void fill_by_panels(const Points& left, const Points& right, MatrixView<double> out) {
  // The right panels of a patch stay in the second-level cache.
  const size_t width =
      std::min(round_up(divide_up(size_t{1} << 15, left.features() + 64), 16), out.columns);
  const size_t height =
      std::min(round_up(divide_up(size_t{1} << 19, left.features() + 256), 16), out.rows);
  PerWorker<PanelFiller> fillers([&] { return PanelFiller(left, right, height, width); });
  for_each_patch(out, height, width,
                 [&](const Patch& patch) { fillers[patch.rows].fill(patch, out); });
}

// Whole numbers cannot cancel, so for bytes the faster dot products give the same sums.
void fill_by_products(ByteMatrix left, ByteMatrix right, Space space, MatrixView<double> out) {
  const Points left_norms(left, {Metric::cosine, space.kernels});
  const Points right_norms(right, {Metric::cosine, space.kernels});
  for_each_patch(out, 8 * rows_per_pass(left.columns) + 16, 128, [&](const Patch& patch) {
    const auto [first, count, worker] = patch.columns;
    std::vector<double> squares(count);
    for (size_t j = 0; j < count; ++j) squares[j] = right_norms.norm(first + j).squared;
    ByteProjection(right.slice(first, count), *space.kernels)
        .apply(left, numbers_of(patch.rows), [&](size_t i, const uint32_t* products) {
          const double square = left_norms.norm(patch.rows.first + i).squared;
          double* distances = out.row(patch.rows.first + i) + patch.columns.first;
          for (size_t j = 0; j < squares.size(); ++j) {
            const double sum = square + squares[j] - 2.0 * products[j];
            distances[j] =
                space.is_cosine() ? byte_cosine_distance(sum, square, squares[j]) : std::sqrt(sum);
          }
        });
  });
}

}  // namespace

void pairwise_distances(const Samples& left, const Samples& right, Metric metric,
                        MatrixView<double> out) {
  if (out.rows == 0 || out.columns == 0) return;
  const Space space{metric, &active_kernels()};
  const auto* left_bytes = std::get_if<ByteMatrix>(&left);
  const auto* right_bytes = std::get_if<ByteMatrix>(&right);
  const bool all_bytes = left_bytes != nullptr && right_bytes != nullptr;
  const bool packing_pays = std::min(out.rows, out.columns) >= 12;
  if (all_bytes && packing_pays && !space.is_l1() &&
      left_bytes->columns <= max_byte_product_depth) {
    fill_by_products(*left_bytes, *right_bytes, space, out);
  } else if (!all_bytes && packing_pays) {
    fill_by_panels({left, space}, {right, space}, out);
  } else {
    fill_pair_by_pair({left, space}, {right, space}, out);
  }
}

}  // namespace fastdigits
