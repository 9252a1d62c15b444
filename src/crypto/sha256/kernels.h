/* What a SHA-256 kernel provides, and the parts that kernels share. */
#pragma once

#include "crypto/sha256/sha256.h"

struct sv_sha256_kernel {
	struct sv_kernel base;
	/* Absorbs `count` blocks, at least one, at any alignment. */
	void (*compress)(uint32_t *state, const uint8_t *blocks, size_t count);
	/* May be NULL. Pads and ends a hash, and hashes the result on from an HMAC's `outer` state
	 * unless that is NULL. It pays where the trips through memory cost as much as a block. */
	void (*finish)(const struct sv_sha256 *hash, const uint32_t *outer, uint8_t *digest);
};

extern const struct sv_sha256_kernel sv_sha256_shani, sv_sha256_portable, sv_sha256_unrolled_ahead,
	sv_sha256_rolled, sv_sha256_reference, sv_sha256_openssl, sv_sha256_armv8;

extern const uint32_t sv_sha256_round_constants[64];
