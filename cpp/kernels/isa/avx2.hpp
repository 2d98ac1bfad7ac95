// x86-64 with AVX2 and FMA. See portable.hpp for what each name means.
#pragma once

#include <immintrin.h>

#include "kernels/isa/vector.hpp"

namespace fastdigits {
namespace {

constexpr const char* isa_name = "avx2";

template <class T>
using Vector = typename VectorOf<T, 32>::Type;
using Words = Vector<uint32_t>;

constexpr size_t tile_rows = 6;
constexpr size_t tile_vectors = 2;

inline Vector<float> multiply_add(Vector<float> a, Vector<float> b, Vector<float> sum) {
  return _mm256_fmadd_ps(a, b, sum);
}

inline Vector<double> multiply_add(Vector<double> a, Vector<double> b, Vector<double> sum) {
  return _mm256_fmadd_pd(a, b, sum);
}

inline Vector<double> to_doubles(const float* values) {
  return _mm256_cvtps_pd(load<__m128>(values));
}

inline Vector<double> to_doubles(const uint8_t* values) {
  return _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_cvtsi32_si128(load<int>(values))));
}

inline void store_low_bytes(uint8_t* bytes, Vector<double> values) {
  const __m256i low = _mm256_shuffle_epi8(__m256i(values), _mm256_set1_epi16(0x0800));
  store(bytes, _mm_cvtsi128_si32(_mm_unpacklo_epi16(_mm256_castsi256_si128(low),
                                                    _mm256_extracti128_si256(low, 1))));
}

inline uint32_t at_most(Vector<int32_t> a, Vector<int32_t> b) {
  return static_cast<uint32_t>(_mm256_movemask_ps(__m256(a > b))) ^ 0xffU;
}

// Additions to a tile's sums are spelled out, because around the intrinsics GCC regroups the sums
// or copies each one at every step.

struct ShortDot {
  using Word = uint32_t;
  static constexpr bool exists = true;

  static Words step(Words sum, Words a, Words b) {
    asm("vpaddd %1, %0, %0" : "+x"(sum) : "x"(_mm256_madd_epi16(__m256i(a), __m256i(b))));
    return sum;
  }
};

// Values are widened to 16 bits, because the byte multiply saturates on full-range bytes.
struct ByteDot : ShortDot {
  using Left = int16_t;
  using Right = int16_t;
  static constexpr int left_offset = 0;
};

// Twice as fast as ByteDot. Two products cannot saturate: 2 * 180 * 90 < 2^15.
struct CodeDot {
  using Word = uint32_t;
  static constexpr int max_code = 90;
  static constexpr int right_offset = 90;
  static constexpr bool sums_halves = true;

  static Words step(Words sum, Words a, Words b) {
    asm("vpaddw %1, %0, %0" : "+x"(sum) : "x"(_mm256_maddubs_epi16(__m256i(b), __m256i(a))));
    return sum;
  }

  static Words widen(Words sum) {
    return Words(_mm256_madd_epi16(__m256i(sum), _mm256_set1_epi16(1)));
  }
};

struct ByteDifference {
  using Word = uint64_t;

  static Vector<Word> step(Vector<Word> sum, Vector<Word> a, Vector<Word> b) {
    asm("vpaddq %1, %0, %0" : "+x"(sum) : "x"(_mm256_sad_epu8(__m256i(a), __m256i(b))));
    return sum;
  }

  // The low 32 bits of each lane of two sums, in order.
  static Words narrow(Vector<Word> first, Vector<Word> second) {
    const __m256 mixed = _mm256_shuffle_ps(__m256(first), __m256(second), 0x88);
    return Words(_mm256_permute4x64_epi64(__m256i(mixed), 0xd8));
  }
};

struct ByteSquaredDifference {
  using Word = uint32_t;

  static Words step(Words sum, Words a, Words b) {
    const __m256i plus_minus = _mm256_set1_epi16(-255);  // the bytes 1, -1
    const __m256i low =
        _mm256_maddubs_epi16(_mm256_unpacklo_epi8(__m256i(a), __m256i(b)), plus_minus);
    const __m256i high =
        _mm256_maddubs_epi16(_mm256_unpackhi_epi8(__m256i(a), __m256i(b)), plus_minus);
    return sum + (Words(_mm256_madd_epi16(low, low)) + Words(_mm256_madd_epi16(high, high)));
  }
};

}  // namespace
}  // namespace fastdigits
