// Makes the AVX-512 table run wherever AVX2 does, for machines and emulators that lack AVX-512.
// FASTDIGITS_EMULATE_AVX512 puts this header in front of that table and of the dispatcher.
#pragma once

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#define __builtin_cpu_supports(feature) __builtin_cpu_supports("avx2")

// SIMDe 0.7 gives the first of these four parameters, and lacks the other two.
#undef _mm512_madd_epi16
#define _mm512_madd_epi16(a, b) simde_mm512_madd_epi16(a, b)
#define _mm512_maskz_cvtps_pd(mask, floats) \
  simde_mm512_maskz_mov_pd(mask, __builtin_convertvector(floats, simde__m512d))
#define _mm512_maskz_cvtepi32_pd(mask, integers) \
  simde_mm512_maskz_mov_pd(mask, __builtin_convertvector(__v8si(integers), simde__m512d))
