// Dual coordinate descent with shrinking, after Hsieh, Chang, Lin, Keerthi and Sundararajan (2008).
#include <numeric>
#include <random>

#include "base/parallel.hpp"
#include "quadratic/form.hpp"

namespace fastdigits {
namespace {

constexpr size_t most_sweeps_per_round = 100;

struct Problem {
  MatrixView<const float> rows;
  std::span<const int64_t> labels;
  std::vector<float> self_products;  // the kernel's diagonal
  double ridge;                      // what the squared hinge adds to that diagonal
  double tolerance;
};

class Machine {
 public:
  Machine(const Problem& problem, size_t label)
      : problem_(problem),
        label_(static_cast<int64_t>(label)),
        form_(problem.rows),
        multipliers_(problem.rows.rows) {}

  void fit() {
    std::mt19937_64 random;  // NOLINT(bugprone-random-generator-seed): fits must be repeatable
    // The second round starts from all the rows again, to take back any that were set aside too
    // soon. That disturbs the others, so the first need not be as thorough.
    for (const double tolerance : {3 * problem_.tolerance, problem_.tolerance}) {
      active_.resize(problem_.rows.rows);
      std::iota(active_.begin(), active_.end(), 0);
      for (size_t count = 1; count <= most_sweeps_per_round; ++count) {
        std::ranges::shuffle(active_, random);
        if (sweep(0.3 / static_cast<double>(count)) <= tolerance) break;
      }
    }
  }

  void write(float* coefficients) const { form_.write(coefficients); }

 private:
  // Optimises each active row's multiplier in turn, and sets aside the rows that clear the margin
  // by `slack`. Returns the root mean square of the gradients that it acted on.
  double sweep(double slack) {
    const auto& [rows, labels, self_products, ridge, tolerance] = problem_;
    constexpr size_t batch_rows = QuadraticForm::batch_rows;
    double squares = 0;
    double changes = 0;
    size_t kept = 0;
    for (size_t first = 0; first < active_.size(); first += batch_rows) {
      pacer_.add_work(batch_rows * triangle_size(rows.columns) / 16);
      const size_t count = std::min(batch_rows, active_.size() - first);
      form_.start_batch({&active_[first], count});
      for (size_t i = 0; i < count; ++i) {
        if (first + i + batch_rows < active_.size()) prefetch(active_[first + i + batch_rows]);
        const size_t row = active_[first + i];
        const double sign = labels[row] == label_ ? 1 : -1;
        double& multiplier = multipliers_[row];
        const double gradient = sign * form_.value(i) - 1 + ridge * multiplier;
        const double curvature = self_products[row] + ridge;
        const double step = std::max(-multiplier, -gradient / curvature);
        if (step != 0) {
          form_.add(i, static_cast<float>(sign * step));
          multiplier += step;
          squares += step * curvature * step * curvature;
          ++changes;
        }
        if (multiplier > 0 || gradient < slack) active_[kept++] = row;
      }
      form_.finish_batch();
    }
    active_.resize(kept);
    return std::sqrt(squares / std::max(changes, 1.0));
  }

  // Rows come in random order, which the hardware cannot foresee.
  [[gnu::always_inline]] void prefetch(size_t row) const {
    problem_.rows.prefetch(row);
    __builtin_prefetch(&problem_.labels[row]);
    __builtin_prefetch(&problem_.self_products[row]);
    __builtin_prefetch(&multipliers_[row]);
  }

  const Problem& problem_;
  int64_t label_;
  QuadraticForm form_;
  Pacer pacer_;
  std::vector<double> multipliers_;
  std::vector<size_t> active_;
};

}  // namespace

void fit_quadratic(MatrixView<const float> rows, std::span<const int64_t> labels, double cost,
                   double tolerance, MatrixView<float> forms) {
  Problem problem{rows, labels, std::vector<float>(rows.rows), 0.5 / cost, tolerance};
  parallel_for(rows.rows, 4096, [&](Block block) {
    for (size_t row = block.first; row < block.end(); ++row) {
      const float* x = rows.row(row);
      const float squared_length = std::inner_product(x, x + rows.columns, x, 0.0F);
      problem.self_products[row] = squared_length * squared_length;
    }
  });
  parallel_for(forms.rows, 1, [&](Block block) {
    Machine machine(problem, block.first);
    machine.fit();
    machine.write(forms.row(block.first));
  });
}

}  // namespace fastdigits
