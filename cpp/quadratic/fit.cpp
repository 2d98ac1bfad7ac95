// Dual coordinate descent with shrinking, after Hsieh, Chang, Lin, Keerthi and Sundararajan (2008).
#include <numeric>
#include <random>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "kernels/kernels.hpp"
#include "quadratic/quadratic.hpp"

namespace fastdigits {
namespace {

// Each round starts from all the rows again, to take back any that were set aside too soon.
constexpr size_t rounds = 2;
constexpr size_t most_sweeps_per_round = 100;

struct Problem {
  const QuadraticKernels& kernels;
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
        lanes_(problem.kernels.lanes),
        blocks_(triangle_size(problem.rows.columns / lanes_) * lanes_ * lanes_, 0),
        multipliers_(problem.rows.rows) {}

  void fit() {
    std::mt19937_64 random;  // NOLINT(bugprone-random-generator-seed): fits must be repeatable
    for (size_t round = 0; round < rounds; ++round) {
      active_.resize(problem_.rows.rows);
      std::iota(active_.begin(), active_.end(), 0);
      for (size_t count = 1; count <= most_sweeps_per_round; ++count) {
        std::ranges::shuffle(active_, random);
        if (sweep(0.3 / static_cast<double>(count)) <= problem_.tolerance) break;
      }
    }
  }

  void write(float* form) const {
    for (size_t i = 0; i < problem_.rows.columns; ++i) {
      for (size_t j = 0; j <= i; ++j) {
        const size_t block = triangle_size(i / lanes_) + j / lanes_;
        *form++ =
            blocks_[(block * lanes_ + i % lanes_) * lanes_ + j % lanes_] * (j < i ? 2.0F : 1.0F);
      }
    }
  }

 private:
  // Optimises each active row's multiplier in turn, and sets aside the rows that clear the margin
  // by `slack`. Returns the root mean square of the gradients that it acted on.
  double sweep(double slack) {
    const auto& [kernels, rows, labels, self_products, ridge, tolerance] = problem_;
    double squares = 0;
    double changes = 0;
    size_t kept = 0;
    for (size_t position = 0; position < active_.size(); ++position) {
      if (position % 4096 == 0) checkpoint();
      if (position + 1 < active_.size()) prefetch(active_[position + 1]);
      const size_t row = active_[position];
      const double sign = labels[row] == label_ ? 1 : -1;
      double& multiplier = multipliers_[row];
      const double margin = sign * kernels.evaluate(blocks_.data(), rows.row(row), rows.columns);
      const double gradient = margin - 1 + ridge * multiplier;
      const double curvature = self_products[row] + ridge;
      const double step = std::max(-multiplier, -gradient / curvature);
      if (step != 0) {
        kernels.add_outer(blocks_.data(), rows.row(row), rows.columns,
                          static_cast<float>(sign * step));
        multiplier += step;
        squares += step * curvature * step * curvature;
        ++changes;
      }
      if (multiplier > 0 || gradient < slack) active_[kept++] = row;
    }
    active_.resize(kept);
    return std::sqrt(squares / std::max(changes, 1.0));
  }

  // Rows come in random order, which the hardware cannot foresee.
  [[gnu::always_inline]] void prefetch(size_t row) const {
    const float* values = problem_.rows.row(row);
    for (size_t i = 0; i < problem_.rows.columns; i += quadratic_step)
      __builtin_prefetch(values + i);
    __builtin_prefetch(&problem_.labels[row]);
    __builtin_prefetch(&problem_.self_products[row]);
    __builtin_prefetch(&multipliers_[row]);
  }

  const Problem& problem_;
  int64_t label_;
  size_t lanes_;
  Buffer<float> blocks_;
  std::vector<double> multipliers_;
  std::vector<size_t> active_;
};

}  // namespace

void fit_quadratic(MatrixView<const float> rows, std::span<const int64_t> labels, double cost,
                   double tolerance, MatrixView<float> forms) {
  Problem problem{active_kernels().quadratic,    rows,       labels,
                  std::vector<float>(rows.rows), 0.5 / cost, tolerance};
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
