/* SPEEDY-r-192 (Leander, Moos, Moradi and Rasoolzadeh, TCHES 2021): a block cipher with a 192-bit
 * block and key, designed for low latency in hardware. It is not standardised and its 192-bit
 * security claim has been refuted, if far beyond practice: it is here for study. Freestanding.
 *
 * In every function `out` may be `in`, but may not overlap it otherwise; any alignment will do. */
#pragma once

#include "crypto/kernel.h"

enum {
	SV_SPEEDY_BLOCK = 24,
	SV_SPEEDY_KEY = 24,
	SV_SPEEDY_NONCE = 16,
	SV_SPEEDY_ROUNDS_MIN = 5,
	SV_SPEEDY_ROUNDS_MAX = 7,
};

/* An expanded key, for both directions. The caller owns it and wipes it. Threads may share one. */
struct sv_speedy {
	/* In the kernel's own form, each with the round constant before it merged in. */
	uint32_t round_keys[SV_SPEEDY_ROUNDS_MAX + 1][6];
	unsigned rounds;
	const struct sv_speedy_kernel *kernel;
};

struct sv_speedy_kernel {
	struct sv_kernel base;
	/* Fills in `round_keys` for `rounds`, which is already set. */
	void (*expand)(struct sv_speedy *key, const uint8_t secret[static SV_SPEEDY_KEY]);
	void (*encrypt)(const struct sv_speedy *key, uint8_t *out, const uint8_t *in,
	                size_t blocks);
	void (*decrypt)(const struct sv_speedy *key, uint8_t *out, const uint8_t *in,
	                size_t blocks);
	void (*ctr)(const struct sv_speedy *key, const uint8_t nonce[static SV_SPEEDY_NONCE],
	            uint8_t *out, const uint8_t *in, size_t len);
};

extern const struct sv_kernel *const sv_speedy_kernels[];

/* `rounds` is 5, 6 or 7. Uses the kernel that sv_kernel_select() gives. */
void sv_speedy_init(struct sv_speedy *key, const uint8_t secret[static SV_SPEEDY_KEY],
                    unsigned rounds);

/* The same with a row of sv_speedy_kernels that runs here. */
void sv_speedy_init_with(struct sv_speedy *key, const struct sv_kernel *kernel,
                         const uint8_t secret[static SV_SPEEDY_KEY], unsigned rounds);

/* Whole blocks, each on its own. */
void sv_speedy_encrypt(const struct sv_speedy *key, uint8_t *out, const uint8_t *in, size_t blocks);
void sv_speedy_decrypt(const struct sv_speedy *key, uint8_t *out, const uint8_t *in, size_t blocks);

/* Counter mode, either way, on `len` bytes. Block n of the key stream, counting from 0, is the
 * encryption of `nonce` followed by n in 8 bytes, big-endian. Use a nonce once under a key. */
void sv_speedy_ctr(const struct sv_speedy *key, const uint8_t nonce[static SV_SPEEDY_NONCE],
                   uint8_t *out, const uint8_t *in, size_t len);
