/* For kernels written as small functions and loops over arrays, which are fast only once the
 * compiler has flattened them into straight code on registers. */
#pragma once

#include "crypto/secret.h"

#if defined(__SANITIZE_ADDRESS__)
#define SV_CHECKING_ADDRESSES
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SV_CHECKING_ADDRESSES
#endif
#endif

/* Without optimisation, flattening would only make huge stack frames; under AddressSanitizer, a
 * build that takes minutes. */
#if defined(__OPTIMIZE__) && !defined(SV_CHECKING_ADDRESSES)
#define SV_FLAT static inline __attribute__((always_inline))
#else
#define SV_FLAT static inline
#endif

/* Precedes a loop of at most 64 turns, whose count is known once its function is inlined. */
#if defined(SV_CHECKING_ADDRESSES)
#define SV_UNROLLED
#elif defined(__clang__)
#define SV_UNROLLED _Pragma("clang loop unroll(full)")
#pragma clang diagnostic ignored "-Wpass-failed" /* sanitizers can stand in the way */
#else
#define SV_UNROLLED _Pragma("GCC unroll 64")
#endif

/* Has an x86 vector computed by this point, which keeps the compiler from regrouping a chosen
 * order of work. MemorySanitizer would take it for a use of the secret. */
#if defined(SV_TRACKING_SECRETS)
#define SV_PIN(vector) (void)(vector)
#else
#define SV_PIN(vector)                                                                             \
	do {                                                                                       \
		__typeof__(vector) pinned = (vector); /* an array's element would go to memory */  \
		__asm__ volatile("" : "+v"(pinned));                                               \
		(vector) = pinned;                                                                 \
	} while (0)
#endif
