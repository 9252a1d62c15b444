/* Helpers for code that handles secrets in constant time. Freestanding. */
#pragma once

#include "crypto/kernel.h"

#if defined(__has_feature)
#if __has_feature(memory_sanitizer)
#include <sanitizer/msan_interface.h>
#define SV_TRACKING_SECRETS
#endif
#endif

/* The constant-time checks have MemorySanitizer take secrets for uninitialised memory. These two
 * tell it that a value is secret, or is fit to be known; in other builds they do nothing.
 * It does not follow carries, so a secret that arithmetic moves into the high bits of a word, and
 * a shift then takes from there, must be marked again. */
#ifdef SV_TRACKING_SECRETS
#define sv_mark_secret(bytes, len) __msan_poison(bytes, len)
#define sv_mark_public(bytes, len) __msan_unpoison(bytes, len)
#else
#define sv_mark_secret(bytes, len) ((void)(bytes), (void)(len))
#define sv_mark_public(bytes, len) ((void)(bytes), (void)(len))
#endif

/* Zero, but the compiler cannot know it. XORed into a mask, it keeps selection by that mask from
 * being compiled into a branch. */
static inline unsigned sv_opaque_zero(void)
{
	unsigned zero = 0;

	__asm__("" : "+r"(zero));
	return zero;
}

/* Zeroes `len` bytes of stack below the caller, where the functions that it called left their
 * arrays and spilled registers. Those functions must be SV_OWN_FRAME. */
void sv_wipe_stack(size_t len);

#define SV_OWN_FRAME __attribute__((noinline))
