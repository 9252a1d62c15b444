/* AES-256-GCM (NIST SP 800-38D) with 96-bit nonces and whole tags.
 *
 * A key is plain data: it may be copied, and threads may share it, since only init and wipe write
 * to it. Output is either exactly in place or apart from the input, at any alignment. A pointer
 * may be NULL where its length is 0. Our kernels never allocate. */
#pragma once

#include "crypto/aes/aes.h"

#define SV_GCM_KEY 32
#define SV_GCM_NONCE 12
#define SV_GCM_TAG 16
#define SV_GCM_POWERS 32

struct sv_gcm_key {
	/* Powers of the hash key, in the kernel's own form and order. */
	uint64_t powers[SV_GCM_POWERS + 4][2];
#if defined(__x86_64__)
	uint64_t folded_powers[SV_GCM_POWERS][2]; /* the sum of each one's halves, for Karatsuba */
	uint64_t shifted_powers[SV_GCM_POWERS + 4][2]; /* each over x^64, which saves a fold */
#endif
	struct sv_aes_key aes;
	const struct sv_gcm_kernel *kernel;
};

extern const struct sv_kernel *const sv_gcm_kernels[];

/* Sets up `key` on the selected kernel. */
void sv_gcm_init(struct sv_gcm_key *key, const uint8_t secret[static SV_GCM_KEY]);

/* The same on a given row of sv_gcm_kernels, which must run here. */
void sv_gcm_init_with(struct sv_gcm_key *key, const struct sv_kernel *kernel,
                      const uint8_t secret[static SV_GCM_KEY]);

void sv_gcm_wipe(struct sv_gcm_key *key);

/* Writes `len` bytes of ciphertext and then the tag, which also covers `header`, to `sealed`.
 * `len` and `header_len` are below 2 GiB. Never use a nonce twice with one key. */
void sv_gcm_seal(const struct sv_gcm_key *key, uint8_t *sealed, const uint8_t *plain, size_t len,
                 const uint8_t *header, size_t header_len,
                 const uint8_t nonce[static SV_GCM_NONCE]);

/* The reverse: `sealed_len` counts the tag, and `plain` gets SV_GCM_TAG bytes fewer. If the input
 * is forged or shorter than a tag, returns false and zeroes those bytes of `plain`; in place, that
 * destroys the ciphertext. Up to 128 bytes under a header of up to 16, our kernels write no
 * plaintext before the tag has verified; beyond that, nobody may look at `plain` meanwhile. */
SV_MUST_USE bool sv_gcm_open(const struct sv_gcm_key *key, uint8_t *plain, const uint8_t *sealed,
                             size_t sealed_len, const uint8_t *header, size_t header_len,
                             const uint8_t nonce[static SV_GCM_NONCE]);
