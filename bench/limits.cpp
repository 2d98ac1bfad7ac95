// Prints how many operations a second one core does in a register tile whose operands never leave
// the first-level cache. No kernel built on that tile can do more.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "kernels/loops/tile.hpp"

namespace fastdigits {
namespace {

template <class Op>
void measure(const char* name, size_t operations_per_word) {
  using Word = typename Op::Word;
  constexpr size_t steps = 64;
  constexpr size_t repeats = 20000;
  constexpr size_t columns = tile_vectors * lanes<Word>;
  alignas(64) static Word left[tile_rows * steps];
  alignas(64) static Word right[steps * columns];
  double best = 1e9;
  for (int round = 0; round < 30; ++round) {
    const auto start = std::chrono::steady_clock::now();
    Tile<Op, tile_rows, tile_vectors> tile{};
    for (size_t repeat = 0; repeat < repeats; ++repeat) {
      asm volatile("" : : "r"(left), "r"(right) : "memory");  // the operands might have changed
      tile.accumulate([](size_t row, size_t step) { return left + row * steps + step; }, right,
                      columns, 0, steps);
    }
    tile.each([](const auto& sum, size_t row, size_t vector) {
      store(right + row * columns + vector * lanes<Word>, sum);
    });
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    best = std::min(best, elapsed.count());
  }
  const size_t operations = repeats * steps * tile_rows * columns * operations_per_word;
  std::printf("%s %g\n", name, static_cast<double>(operations) / best);
}

}  // namespace
}  // namespace fastdigits

int main() {
  using namespace fastdigits;
  measure<CodeDot>("code_dot", 4);
  measure<ByteDot>("byte_dot", 4 / sizeof(ByteDot::Left));
  measure<ByteDifference>("byte_difference", sizeof(ByteDifference::Word));
  measure<FloatDot<float>>("float_dot", 1);
}
