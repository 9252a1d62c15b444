/* Montgomery products with MULX, ADCX and ADOX, a band of eight limbs at a time.
 *
 * Eight limbs of the running sum stay in registers: the window. A row adds one limb times a band to
 * it, low halves on the carry flag and high halves on the overflow flag; then the window's lowest
 * limb is finished, and it slides up. A window, a row and one more limb always fit in nine limbs.
 *
 * No assembly statement holds a jump, or an address other than a pointer plus a constant. */
#include "crypto/rsa/kernels.h"
#include "crypto/secret.h"

#ifdef RSA_X86_KERNELS

/* MemorySanitizer cannot follow values through assembly, so results are marked secret afresh. */
#ifdef SV_TRACKING_SECRETS
#define UNTRACKED __attribute__((no_sanitize("memory")))
#else
#define UNTRACKED
#endif
#define INLINE static inline __attribute__((always_inline)) UNTRACKED

enum {
	BAND = SV_BAND_LIMBS
};

struct window {
	sv_limb w0, w1, w2, w3, w4, w5, w6, w7;
};

#define WINDOW_OPERANDS(w)                                                                         \
	[w0] "+r"((w)->w0), [w1] "+r"((w)->w1), [w2] "+r"((w)->w2), [w3] "+r"((w)->w3),            \
		[w4] "+r"((w)->w4), [w5] "+r"((w)->w5), [w6] "+r"((w)->w6), [w7] "+r"((w)->w7)

/* clang-format off */
#define EACH_LIMB(step) step(0) step(1) step(2) step(3) step(4) step(5) step(6) step(7)

/* The high half lands in the register that the step before has emptied, so the window slides
 * without any moves. A column that is left out only slides. */
#define COLUMN(below, j, above) \
	".if %c[first] <= " #j "\n" \
	"mulx 8*" #j "(%[band]), %[low], %[w" #j "]\n" \
	"adcx %[low], %[" #below "]\n" \
	"adox %[" #above "], %[w" #j "]\n" \
	".else\n" \
	"mov %[" #above "], %[w" #j "]\n" \
	".endif\n"

/* Adds factor * band[from..7] and slides. `opening` runs with both flags clear. */
#define ROW(w, finished, factor, limbs, from, opening, ...) \
	do { \
		sv_limb low; \
		__asm__ volatile( \
			"xor %k[low], %k[low]\n" \
			"mov %[w0], %[out]\n" \
			opening \
			COLUMN(out, 0, w1) COLUMN(w0, 1, w2) COLUMN(w1, 2, w3) COLUMN(w2, 3, w4) \
			COLUMN(w3, 4, w5) COLUMN(w4, 5, w6) COLUMN(w5, 6, w7) \
			"mulx 56(%[band]), %[low], %[w7]\n" \
			"adcx %[low], %[w6]\n" \
			"mov $0, %k[low]\n" \
			"adox %[low], %[w7]\n" \
			"adcx %[low], %[w7]\n" \
			: WINDOW_OPERANDS(w), [low] "=&r"(low), [out] "=&r"(finished) \
			: "d"(factor), [band] "r"(limbs), __VA_ARGS__[first] "i"(from) \
			: "cc", "memory"); \
	} while (0)

#define ADD_LIMB(j) "adc 8*" #j "(%[limbs]), %[w" #j "]\n"

/* MULX by 0 or 1 masks the modulus and leaves the borrow alone. */
#define SUBTRACT_LIMB(j) \
	"mulx 8*" #j "(%[limbs]), %[low], %[high]\n" \
	"sbb %[low], %[w" #j "]\n"

#define DOUBLE_LIMB(j, half) \
	"adcx %[w" #j "], %[w" #j "]\n" \
	"adox %[" #half "], %[w" #j "]\n"

#define DOUBLE_PAIR(i, even, odd) \
	"mov 8*" #i "(%[limbs]), %%rdx\n" \
	"mulx %%rdx, %[low], %[high]\n" \
	DOUBLE_LIMB(even, low) DOUBLE_LIMB(odd, high)
/* clang-format on */

/* Volatile keeps the compiler from pairing limbs into vectors, which would stall on the stores. */
INLINE struct window load(const volatile sv_limb *at)
{
	return (struct window){ at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7] };
}

INLINE void store(volatile sv_limb *at, const struct window *w)
{
	at[0] = w->w0, at[1] = w->w1, at[2] = w->w2, at[3] = w->w3;
	at[4] = w->w4, at[5] = w->w5, at[6] = w->w6, at[7] = w->w7;
}

/* sum[0..count) += window + a[0..count) * band. What lies above stays in the window. */
INLINE void add_rows(struct window *w, sv_limb *sum, const sv_limb *a, size_t count,
                     const sv_limb *band)
{
	for (const sv_limb *end = a + count; a < end; a += BAND, sum += BAND)
#pragma GCC unroll 8
		for (size_t i = 0; i < BAND; i++) {
			sv_limb finished;

			ROW(w, finished, a[i], band, 0,
			    "adox %[limb], %[out]\n", [limb] "m"(sum[i]), );
			sum[i] = finished;
		}
}

/* Adds each product of two different limbs of the band once. */
INLINE void add_triangle(struct window *w, sv_limb *sum, const sv_limb *band)
{
	sv_limb finished;

#define TRIANGLE_ROW(i)                                                                            \
	ROW(w, finished, band[i], band, (i) + 1, "", );                                            \
	sum[i] = finished

	TRIANGLE_ROW(0);
	TRIANGLE_ROW(1);
	TRIANGLE_ROW(2);
	TRIANGLE_ROW(3);
	TRIANGLE_ROW(4);
	TRIANGLE_ROW(5);
	TRIANGLE_ROW(6);
	sum[7] = w->w0;
	*w = (struct window){ w->w1, w->w2, w->w3, w->w4, w->w5, w->w6, w->w7, 0 };
}

/* Finds the band of the quotient that clears the window, and adds its product with the modulus's
 * first band. */
INLINE void clear_window(struct window *w, sv_limb *quotient, const struct sv_modulus *modulus)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < BAND; i++) {
		sv_limb zero, factor = w->w0 * modulus->minus_inverse;

		quotient[i] = factor;
		ROW(w, zero, factor, modulus->value, 0, "", );
	}
}

/* In these, carries come and go as 0 or all ones. */
INLINE sv_limb add_band(struct window *w, const sv_limb *limbs, sv_limb carry)
{
	__asm__ volatile("neg %[carry]\n" EACH_LIMB(ADD_LIMB) "sbb %[carry], %[carry]"
	                 : WINDOW_OPERANDS(w), [carry] "+&r"(carry)
	                 : [limbs] "r"(limbs)
	                 : "cc", "memory");
	return carry;
}

INLINE sv_limb subtract_band(struct window *w, const sv_limb *limbs, sv_limb times, sv_limb borrow)
{
	sv_limb high;

	__asm__ volatile("neg %[low]\n" EACH_LIMB(SUBTRACT_LIMB) "sbb %[low], %[low]"
	                 : WINDOW_OPERANDS(w), [low] "+&r"(borrow), [high] "=&r"(high)
	                 : [limbs] "r"(limbs), "d"(times)
	                 : "cc", "memory");
	return borrow;
}

/* Doubles the window and adds the squares of four limbs. Both flags carry over to the next call,
 * in `low` and `high`. */
INLINE void add_diagonal(struct window *w, const sv_limb *limbs, sv_limb *low, sv_limb *high)
{
	/* clang-format off */
	__asm__ volatile("neg %[low]\n"
	                 "mov $-1, %[low]\n"
	                 "adox %[low], %[high]\n"
	                 DOUBLE_PAIR(0, 0, 1) DOUBLE_PAIR(1, 2, 3)
	                 DOUBLE_PAIR(2, 4, 5) DOUBLE_PAIR(3, 6, 7)
	                 "mov $0, %k[high]\n"
	                 "seto %b[high]\n"
	                 "sbb %[low], %[low]"
	                 : WINDOW_OPERANDS(w), [low] "+&r"(*low), [high] "+&r"(*high)
	                 : [limbs] "r"(limbs)
	                 : "rdx", "cc", "memory");
	/* clang-format on */
}

/* One copy serves both callers: more code, or code for fixed sizes, measures slower. */
static UNTRACKED __attribute__((noinline)) void reduce(sv_limb *result, sv_limb *wide,
                                                       const struct sv_modulus *modulus)
{
	size_t limbs = modulus->limbs;
	sv_limb quotient[BAND], carry = 0, borrow = 0;

	for (sv_limb *sum = wide; sum < wide + limbs; sum += BAND) {
		struct window w = load(sum);

		clear_window(&w, quotient, modulus);
		add_rows(&w, sum + BAND, modulus->value + BAND, limbs - BAND, quotient);
		carry = add_band(&w, sum + limbs, carry);
		store(sum + limbs, &w);
	}
	for (size_t i = 0; i < limbs; i += BAND) {
		struct window w = load(wide + limbs + i);

		borrow = subtract_band(&w, modulus->value + i, -carry, borrow);
		store(result + i, &w);
	}
	sv_mark_secret(result, limbs * sizeof *result);
}

UNTRACKED void sv_rsa_adx_multiply(sv_limb *product, const sv_limb *a, const sv_limb *b,
                                   const struct sv_modulus *modulus)
{
	size_t limbs = modulus->limbs;
	sv_limb wide[2 * SV_MAX_LIMBS];

	sv_number_set(wide, 0, limbs);
	for (size_t i = 0; i < limbs; i += BAND) {
		struct window w = { 0 };

		add_rows(&w, wide + i, a, limbs, b + i);
		store(wide + i + limbs, &w);
	}
	reduce(product, wide, modulus);
}

UNTRACKED void sv_rsa_adx_square(sv_limb *result, const sv_limb *a,
                                 const struct sv_modulus *modulus)
{
	size_t limbs = modulus->limbs;
	sv_limb wide[2 * SV_MAX_LIMBS], carry = 0, overflow = 0;

	sv_number_set(wide, 0, limbs);
	for (size_t i = 0; i < limbs; i += BAND) {
		struct window w = load(wide + 2 * i);

		add_triangle(&w, wide + 2 * i, a + i);
		add_rows(&w, wide + 2 * i + BAND, a + i + BAND, limbs - i - BAND, a + i);
		store(wide + i + limbs, &w);
	}
	for (size_t i = 0; i < limbs; i += BAND / 2) {
		struct window w = load(wide + 2 * i);

		add_diagonal(&w, a + i, &carry, &overflow);
		store(wide + 2 * i, &w);
	}
	reduce(result, wide, modulus);
}

const struct sv_rsa_kernel sv_rsa_adx = {
	.kernel = { .name = "adx", .needs = SV_CPU_ADX, .constant_time = true },
	.multiply = sv_rsa_adx_multiply,
	.square = sv_rsa_adx_square,
	.raise_pair = sv_rsa_raise_by_windows,
};

#endif
