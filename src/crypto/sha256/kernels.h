/* What a SHA-256 kernel provides, and the parts that kernels share. */
#pragma once

#include "crypto/sha256/sha256.h"

struct sv_sha256_kernel {
	struct sv_kernel base;
	/* Absorbs `count` blocks, at least one, at any alignment. */
	void (*compress)(uint32_t *state, const uint8_t *blocks, size_t count);
};

extern const struct sv_sha256_kernel sv_sha256_shani, sv_sha256_portable, sv_sha256_unrolled_ahead,
	sv_sha256_rolled, sv_sha256_reference, sv_sha256_openssl, sv_sha256_armv8;

extern const uint32_t sv_sha256_round_constants[64];
