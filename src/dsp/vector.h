/* Inner loops are plain C that the compiler turns into SSE, AVX or NEON. */
#pragma once

#include <stdlib.h> /* names the C library */

#define SV_PRAGMA(text) _Pragma(#text)

/* Promises that the turns of the next loop are independent, or only add to the named sums. This is
 * OpenMP's syntax, but involves no library and no threads. */
#define SV_SIMD SV_PRAGMA(omp simd)
#define SV_SIMD_SUM(...) SV_PRAGMA(omp simd reduction(+ : __VA_ARGS__))

/* Unrolls a short loop whole, so that an array which it fills can stay in vector registers. */
#define SV_UNROLLED SV_PRAGMA(GCC unroll 64)

/* Compiles a static function for AVX2 as well, and lets the loader choose. That takes glibc, and
 * happens before the sanitizers are ready. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
	!defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define SV_WIDE __attribute__((target_clones("avx2", "default")))
#else
#define SV_WIDE
#endif

/* For what such a function calls in its loops. */
#define SV_INLINE inline __attribute__((always_inline))
