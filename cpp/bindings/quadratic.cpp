#include "quadratic/quadratic.hpp"

#include "bindings/arrays.hpp"

namespace fastdigits::bindings {
namespace {

Array<float> fit_forms(const Array<float>& array, const Array<int64_t>& label_array, size_t classes,
                       double cost, double tolerance) {
  const auto rows = matrix_view<float>(array);
  const auto labels = vector_view<int64_t>(label_array);
  require(rows.rows > 0 && labels.size() == rows.rows, "expected rows, and one label for each");
  require(rows.columns > 0 && rows.columns % quadratic_step == 0,
          "expected a multiple of 16 columns");
  const NewMatrix<float> forms(classes, triangle_size(rows.columns));
  without_gil([&] { fit_quadratic(rows, labels, cost, tolerance, forms.view); });
  return forms.array;
}

Array<float> score_forms(const Array<float>& array, const Array<float>& form_array) {
  const auto rows = matrix_view<float>(array);
  const auto forms = matrix_view<float>(form_array);
  require(forms.rows > 0 && forms.columns == triangle_size(rows.columns),
          "expected one coefficient for each pair of columns");
  const NewMatrix<float> scores(rows.rows, forms.rows);
  without_gil([&] { score_quadratic(rows, forms, scores.view); });
  return scores.array;
}

}  // namespace

void bind_quadratic(py::module_& module) {
  module.def("fit_quadratic", fit_forms);
  module.def("score_quadratic", score_forms);
}

}  // namespace fastdigits::bindings
