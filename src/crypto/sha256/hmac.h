/* HMAC-SHA-256 (RFC 2104). Keys and MACs in progress are plain data and may be copied; threads may
 * share a key. Compare MACs in constant time, as sodium_memcmp() does. */
#pragma once

#include "crypto/sha256/sha256.h"

/* The secret with both its padded blocks already hashed, which halves the cost of a short MAC. */
struct sv_hmac_key {
	uint32_t inner[8], outer[8];
	const struct sv_sha256_kernel *kernel;
};

struct sv_hmac {
	struct sv_sha256 hash;
	uint32_t outer[8];
};

/* Takes a secret of any length, on the selected kernel or a given row of sv_sha256_kernels. */
void sv_hmac_key_init(struct sv_hmac_key *key, const void *secret, size_t secret_len);
void sv_hmac_key_init_with(struct sv_hmac_key *key, const struct sv_kernel *kernel,
                           const void *secret, size_t secret_len);
void sv_hmac_key_wipe(struct sv_hmac_key *key);

void sv_hmac_init(struct sv_hmac *hmac, const struct sv_hmac_key *key);
void sv_hmac_update(struct sv_hmac *hmac, const void *data, size_t len);

/* Wipes `hmac`. */
void sv_hmac_final(struct sv_hmac *hmac, uint8_t mac[static SV_SHA256_LEN]);

/* All at once. `mac` may overwrite either input. */
void sv_hmac(uint8_t mac[static SV_SHA256_LEN], const void *secret, size_t secret_len,
             const void *data, size_t len);
