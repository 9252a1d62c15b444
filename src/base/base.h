/* What every file may assume. Freestanding, so the kernels can use it on a microcontroller. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SV_MUST_USE __attribute__((warn_unused_result))
#define SV_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define SV_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* These evaluate their arguments more than once, and may branch: not for secrets. */
#define SV_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SV_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SV_CLAMP(value, low, high) SV_MIN(SV_MAX(value, low), high)

/* Zeroes secrets in a way that the compiler cannot drop. */
static inline void sv_wipe(void *secret, size_t len)
{
	__builtin_memset(secret, 0, len);
	__asm__ volatile("" : : "r"(secret) : "memory");
}
