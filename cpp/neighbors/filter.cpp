#include "neighbors/filter.hpp"

#include "base/parallel.hpp"

namespace fastdigits {

Filter::Filter(const Points& references, Grid fitted, const Workload& workload)
    : grid(std::move(fitted)),
      on_grid(grid.quantise(references)),
      plan(make_plan(on_grid.bytes, references.space(), workload)),
      encoder(plan.sketch, on_grid.bytes, references.space()),
      groups(on_grid.bytes, *plan.guide, leaf_rows),
      leaves(groups.count()),
      leaf_means(groups.count()) {
  const Space space = references.space();
  const double diameter = 255 * space.root(static_cast<double>(references.features()));
  sketch_slack = 1e-5 * diameter;

  const size_t width = encoder.width();
  const size_t row_words = space.scan().packed_words(width);
  codes = Buffer<uint32_t>(round_up(references.size(), max_panel_rows) * row_words);
  parallel_for(leaves.size(), 1, [&](Block block) {
    Leaf& leaf = leaves[block.first];
    uint32_t* packed = &codes[block.first * leaf_rows * row_words];
    leaf = {groups.rows(block.first), packed, groups.box(block.first)};
    leaf_means.set(block.first, leaf.box.mean);
    if (leaf.rows.size() < leaf_rows) {
      std::fill_n(packed, round_up(leaf.rows.size(), max_panel_rows) * row_words, 0);
    }
    encoder.encode(on_grid.bytes, leaf.rows, [&](size_t i, const int8_t* code, double rounding) {
      space.scan().pack_reference(code, width, i, packed);
      leaf.code_rounding = std::max(leaf.code_rounding, rounding);
    });
    for (const uint32_t row : leaf.rows) {
      leaf.grid_rounding = std::max<double>(leaf.grid_rounding, on_grid.radii_of(row).below);
    }
  });
}

}  // namespace fastdigits
