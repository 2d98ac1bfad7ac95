// x86-64 with AVX-512 and its byte dot product. See portable.hpp for what each name means.
#pragma once

#include <immintrin.h>

#include "kernels/isa/vector.hpp"

namespace fastdigits {
namespace {

constexpr const char* isa_name = "avx512_vnni";

template <class T>
using Vector = typename VectorOf<T, 64>::Type;
using Words = Vector<uint32_t>;

constexpr size_t tile_rows = 6;
constexpr size_t tile_vectors = 4;

inline Vector<float> multiply_add(Vector<float> a, Vector<float> b, Vector<float> sum) {
  return _mm512_fmadd_ps(a, b, sum);
}

inline Vector<double> multiply_add(Vector<double> a, Vector<double> b, Vector<double> sum) {
  return _mm512_fmadd_pd(a, b, sum);
}

// The masked forms are the same instructions, but do not make GCC 12 warn about its own header.
inline Vector<double> to_doubles(const float* values) {
  return _mm512_maskz_cvtps_pd(0xff, load<__m256>(values));
}

inline Vector<double> to_doubles(const uint8_t* values) {
  return _mm512_maskz_cvtepi32_pd(0xff,
                                  _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(load<int64_t>(values))));
}

inline void store_low_bytes(uint8_t* bytes, Vector<double> values) {
  store(bytes, __builtin_convertvector(Vector<uint64_t>(values), VectorOf<uint8_t, 8>::Type));
}

inline uint32_t at_most(Vector<int32_t> a, Vector<int32_t> b) {
  return _mm512_cmple_epi32_mask(__m512i(a), __m512i(b));
}

// Signed bytes of `a` times unsigned bytes of `b`.
inline Words add_byte_products(Words sum, Words a, Words b) {
#if defined(__AVX512VNNI__) && !defined(__clang__)
  // Around the intrinsic, GCC copies every accumulator at every step.
  asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(b), "v"(a));
  return sum;
#else
  return Words(_mm512_dpbusd_epi32(__m512i(sum), __m512i(b), __m512i(a)));
#endif
}

struct ShortDot {
  using Word = uint32_t;
  static constexpr bool exists = true;

  static Words step(Words sum, Words a, Words b) {
#if defined(__AVX512VNNI__) && !defined(__clang__)
    asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(b), "v"(a));
    return sum;
#else
    return Words(_mm512_dpwssd_epi32(__m512i(sum), __m512i(b), __m512i(a)));
#endif
  }
};

struct ByteDot {
  using Word = uint32_t;
  using Left = int8_t;
  using Right = uint8_t;
  static constexpr int left_offset = 128;

  static Words step(Words sum, Words a, Words b) { return add_byte_products(sum, a, b); }
};

struct CodeDot {
  using Word = uint32_t;
  static constexpr int max_code = 127;
  static constexpr int right_offset = 128;
  static constexpr bool sums_halves = false;

  static Words step(Words sum, Words a, Words b) { return add_byte_products(sum, a, b); }
};

struct ByteDifference {
  using Word = uint64_t;

  static Vector<Word> step(Vector<Word> sum, Vector<Word> a, Vector<Word> b) {
    return sum + Vector<Word>(_mm512_sad_epu8(__m512i(a), __m512i(b)));
  }

  static Words narrow(Vector<Word> first, Vector<Word> second) {
    const Words even{0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return Words(_mm512_permutex2var_epi32(__m512i(first), __m512i(even), __m512i(second)));
  }
};

struct ByteSquaredDifference {
  using Word = uint32_t;

  static Words step(Words sum, Words a, Words b) {
    const auto x = Vector<uint8_t>(a);
    const auto y = Vector<uint8_t>(b);
    const auto difference = Vector<uint16_t>(greater(x, y) - lesser(x, y));
    const auto low = __m512i(difference & 0xff);
    const auto high = __m512i(difference >> 8);
    return sum + (Words(_mm512_madd_epi16(low, low)) + Words(_mm512_madd_epi16(high, high)));
  }
};

}  // namespace
}  // namespace fastdigits
