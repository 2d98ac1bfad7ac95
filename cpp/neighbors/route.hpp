// Chooses how to search. A route changes the time that a search takes, and never its result.
#pragma once

#include <optional>

#include "neighbors/grid.hpp"
#include "neighbors/tree.hpp"

namespace fastdigits {

// Tests and benchmarks force a route; users always get the automatic one.
enum class Route : uint8_t { automatic, plain, tree, all_features, sketch, products };

struct Workload {
  size_t queries;
  size_t k;
  Route route = Route::automatic;
};

// A tree, if that is the quickest way.
std::optional<Tree> plan_tree(const Points& references, const Workload& workload);

// The grid for a filter, if without a tree it pays to prepare the references at all.
std::optional<Grid> plan_grid(const Points& references, const Workload& workload);

// Whether queries that no filter settles go through a matrix product, or are measured at once.
bool products_pay(const Points& references, const Points& queries, size_t k, Route route);

}  // namespace fastdigits
