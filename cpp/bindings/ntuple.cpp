#include "ntuple/ntuple.hpp"

#include <algorithm>
#include <string_view>

#include "bindings/arrays.hpp"

namespace fastdigits::bindings {
namespace {

using ntuple::Rule;
using ntuple::Tables;

template <class T>
bool all_below(std::span<const T> indices, size_t limit) {
  return std::ranges::all_of(indices, [&](T index) { return static_cast<size_t>(index) < limit; });
}

Rule rule_named(std::string_view name) {
  if (name == "margin") return Rule::margin;
  if (name == "mistakes") return Rule::mistakes;
  require(name == "bleaching", "rule must be 'margin', 'mistakes' or 'bleaching'");
  return Rule::bleaching;
}

// Tables that are not hashed have keys of no columns.
Tables<const int16_t> tables_view(const py::array& counters, const py::array& keys) {
  require(counters.ndim() == 3 && counters.size() > 0, "expected counters[tuple, slot, class]");
  const auto size = [&](int axis) { return static_cast<size_t>(counters.shape(axis)); };
  require(size(0) <= ntuple::most_tuples && size(1) <= UINT32_MAX, "the tables are too large");
  const auto key_view = matrix_view<uint32_t>(keys);
  const bool hashed = key_view.columns > 0;
  require(key_view.rows == size(0) && (!hashed || key_view.columns == size(1)),
          "expected a key for each slot, or none");
  return {aligned_data<int16_t>(counters), hashed ? key_view.data : nullptr, size(0), size(1),
          size(2)};
}

Tables<int16_t> writable_tables_view(py::array& counters, py::array& keys) {
  const auto view = tables_view(counters, keys);
  return {static_cast<int16_t*>(counters.mutable_data()),
          view.hashed() ? static_cast<uint32_t*>(keys.mutable_data()) : nullptr, view.tuples,
          view.slots, view.classes};
}

template <class Counter>
ntuple::Tuples tuples_view(const py::array& features, const py::array& thresholds,
                           const Samples& samples, const Tables<Counter>& tables) {
  const ntuple::Tuples tuples{matrix_view<int32_t>(features), matrix_view<double>(thresholds)};
  const size_t bits = tuples.features.columns;
  require(tuples.features.rows == tables.tuples && bits > 0, "expected a tuple for each table");
  require(tuples.thresholds.rows == tables.tuples && tuples.thresholds.columns == bits,
          "expected a threshold for each bit");
  require(tables.hashed() || (bits <= exact_address_bits && tables.slots == size_t{1} << bits),
          "expected a slot for each address");
  require(
      column_count(samples) <= INT32_MAX &&
          all_below<int32_t>({tuples.features.data, tables.tuples * bits}, column_count(samples)),
      "a tuple reads a feature that the samples do not have");
  return tuples;
}

size_t train(const py::array& X, const py::array& y, const py::array& sample_order,
             const py::array& features, const py::array& thresholds, py::array counters,
             py::array keys, std::string_view rule_name, int64_t margin) {
  const Samples samples = samples_view(X);
  const auto labels = vector_view<int64_t>(y);
  const auto order = vector_view<int64_t>(sample_order);
  const auto tables = writable_tables_view(counters, keys);
  const auto tuples = tuples_view(features, thresholds, samples, tables);
  const Rule rule = rule_named(rule_name);
  require(labels.size() == row_count(samples) && all_below(labels, tables.classes),
          "expected a class number for each sample");
  require(all_below(order, labels.size()), "expected row numbers in the order");
  return without_gil(
      [&] { return ntuple::train(samples, labels, order, tuples, rule, margin, tables); });
}

Array<int32_t> score(const py::array& X, const py::array& features, const py::array& thresholds,
                     const py::array& counters, const py::array& keys, std::string_view rule_name) {
  const Samples samples = samples_view(X);
  const auto tables = tables_view(counters, keys);
  const auto tuples = tuples_view(features, thresholds, samples, tables);
  const bool bleach = rule_named(rule_name) == Rule::bleaching;
  const NewMatrix<int32_t> scores(row_count(samples), tables.classes);
  without_gil([&] { ntuple::score(samples, tuples, tables, bleach, scores.view); });
  return scores.array;
}

void rehash(const py::array& counters, const py::array& keys, py::array new_counters,
            py::array new_keys) {
  const auto from = tables_view(counters, keys);
  const auto to = writable_tables_view(new_counters, new_keys);
  require(from.hashed() && to.hashed() && from.tuples == to.tuples && from.classes == to.classes,
          "expected hashed tables of the same tuples and classes");
  without_gil([&] { ntuple::rehash(from, to); });
}

}  // namespace

void bind_ntuple(py::module_& module) {
  module.attr("NTUPLE_MOST_TUPLES") = ntuple::most_tuples;
  module.def("ntuple_train", train);
  module.def("ntuple_score", score);
  module.def("ntuple_rehash", rehash);
}

}  // namespace fastdigits::bindings
