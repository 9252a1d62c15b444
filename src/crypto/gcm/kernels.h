/* What a GCM kernel provides, and the parts that kernels share. */
#pragma once

#include "crypto/aes/kernels.h"
#include "crypto/gcm/gcm.h"
#include "crypto/secret.h"

/* As sv_gcm_seal(). */
typedef void sv_gcm_sealer(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in,
                           size_t len, const uint8_t *header, size_t header_len,
                           const uint8_t *nonce);

/* `len` leaves out the tag, which follows at `in + len`. Ends in sv_gcm_verdict(). */
typedef bool sv_gcm_opener(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in,
                           size_t len, const uint8_t *header, size_t header_len,
                           const uint8_t *nonce);

struct sv_gcm_kernel {
	struct sv_kernel base;
	const struct sv_aes_kernel *aes; /* sets up `key->aes` */
	/* Fills in `key->powers` from the hash key, the encrypted zero block. May be NULL. */
	void (*prepare)(struct sv_gcm_key *key, const uint8_t *hash_key);
	sv_gcm_sealer *seal;
	sv_gcm_opener *open;
	/* Needed only by the generic pair: absorbs whole blocks into a 16-byte GHASH state. */
	void (*ghash)(const struct sv_gcm_key *key, uint8_t *state, const uint8_t *blocks,
	              size_t count);
};

extern const struct sv_gcm_kernel sv_gcm_avx512, sv_gcm_vaes, sv_gcm_aesni, sv_gcm_avx2,
	sv_gcm_portable, sv_gcm_reference, sv_gcm_openssl;
extern const struct sv_gcm_kernel sv_gcm_armv8, sv_gcm_neon;

/* GCM in two passes, from `ghash` and the AES kernel's counter mode. */
sv_gcm_sealer sv_gcm_generic_seal;
sv_gcm_opener sv_gcm_generic_open;

/* Takes two tags' difference, folded into a word. This is the one fact about secrets that may steer
 * a branch. */
static inline bool sv_gcm_tags_match(uint64_t difference)
{
	bool authentic = difference == 0;

	sv_mark_public(&authentic, sizeof authentic);
	return authentic;
}

/* Returns `authentic`, and zeroes the output of a forgery. */
static inline bool sv_gcm_verdict(bool authentic, uint8_t *out, size_t len)
{
	if (!authentic && len)
		sv_wipe(out, len);
	return authentic;
}
