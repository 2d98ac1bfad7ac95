// The register tile, written once for every operation and instruction set.
#pragma once

#include FASTDIGITS_ISA_HEADER

namespace fastdigits {
namespace {

template <class T>
constexpr size_t lanes = sizeof(Vector<T>) / sizeof(T);

template <class T>
struct FloatDot {
  using Word = T;
  static Vector<T> step(Vector<T> sum, Vector<T> a, Vector<T> b) { return multiply_add(a, b, sum); }
};

template <size_t N>
struct Count {
  static constexpr size_t value = N;
};

// Calls body(Count<count>), for 1 <= count <= Most: the edges of a matrix get tiles of their size.
template <size_t Most, class Body>
[[gnu::always_inline]] inline void with_count(size_t count, const Body& body) {
  if constexpr (Most > 1) {
    if (count < Most) return with_count<Most - 1>(count, body);
  }
  body(Count<Most>{});
}

template <class Op, size_t Rows, size_t Vectors>
struct Tile {
  using Word = typename Op::Word;
  using Sum = Vector<Word>;

  Sum sums[Rows][Vectors];

  // Calls body(sum, row, vector). Unrolling is what keeps the sums in registers.
  template <class Body>
  [[gnu::always_inline]] void each(const Body& body) {
#pragma GCC unroll 8
    for (size_t row = 0; row < Rows; ++row) {
#pragma GCC unroll 8
      for (size_t vector = 0; vector < Vectors; ++vector) body(sums[row][vector], row, vector);
    }
  }

  // At each step, combines one word of each left row with a row of words on the right.
  // left(row, step) is the address of that word.
  template <class Left>
  [[gnu::always_inline]] void accumulate(const Left& left, const Word* right, size_t right_stride,
                                         size_t first_step, size_t end_step) {
    for (size_t step = first_step; step < end_step; ++step) {
      const Word* words = right + step * right_stride;
      each([&](Sum& sum, size_t row, size_t vector) __attribute__((always_inline)) {
        sum = Op::step(sum, splat<Sum>(load<Word>(left(row, step))),
                       load<Sum>(words + vector * lanes<Word>));
      });
    }
  }
};

}  // namespace
}  // namespace fastdigits
