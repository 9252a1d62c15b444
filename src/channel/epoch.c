#include "channel/epoch.h"

#include <sodium.h>

#include "crypto/sha256/hkdf.h"

void sv_epoch_next(struct sv_epoch_key *key, uint8_t chain[static SV_SECRET_BYTES],
                   const struct sv_suite *suite)
{
	static const char label[] = "svoice 1 epoch";
	struct {
		uint8_t chain[SV_SECRET_BYTES];
		uint8_t material[SV_SUITE_KEY_MATERIAL];
	} next;

	sv_hkdf_expand(&next, sizeof next, chain, label, sizeof label - 1);
	memcpy(chain, next.chain, sizeof next.chain);
	sv_suite_key_init(&key->suite_key, suite, next.material);
	memcpy(key->cipher_secret, next.material, sizeof key->cipher_secret);
	sv_wipe(&next, sizeof next);
}
