/* SHA-256 (FIPS 180-4). A hash in progress is plain data and may be copied. Nothing allocates.
 * A pointer may be NULL where its length is 0, and a digest may overwrite the input. */
#pragma once

#include "crypto/kernel.h"

#define SV_SHA256_LEN 32
#define SV_SHA256_BLOCK 64

struct sv_sha256 {
	uint32_t state[8];
	uint8_t pending[SV_SHA256_BLOCK];
	uint64_t len;
	const struct sv_sha256_kernel *kernel;
};

extern const struct sv_kernel *const sv_sha256_kernels[];

/* Starts a hash on the selected kernel, or on a given row of the table, which must run here. */
void sv_sha256_init(struct sv_sha256 *hash);
void sv_sha256_init_with(struct sv_sha256 *hash, const struct sv_kernel *kernel);

void sv_sha256_update(struct sv_sha256 *hash, const void *data, size_t len);

/* Wipes `hash`. */
void sv_sha256_final(struct sv_sha256 *hash, uint8_t digest[static SV_SHA256_LEN]);

void sv_sha256(uint8_t digest[static SV_SHA256_LEN], const void *data, size_t len);
