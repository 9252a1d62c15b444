#include "keys/xwing_key.h"

#include <sodium.h>
#include <string.h>

#include "crypto/keccak/keccak.h"

void sv_xwing_expand(uint8_t public_key[static SV_XWING_PUBLIC_BYTES],
                     struct sv_xwing_secret *secret, const uint8_t seed[static SV_XWING_SEED_BYTES])
{
	uint8_t expanded[SV_MLKEM_SEED_BYTES + SV_X25519_BYTES];

	sv_shake256(expanded, sizeof expanded, seed, SV_XWING_SEED_BYTES);
	sv_mlkem_keygen(public_key, secret->mlkem, expanded);
	memcpy(secret->x25519, expanded + SV_MLKEM_SEED_BYTES, SV_X25519_BYTES);
	crypto_scalarmult_base(secret->x25519_public, secret->x25519);
	memcpy(public_key + SV_MLKEM_PUBLIC_BYTES, secret->x25519_public, SV_X25519_BYTES);
	sv_wipe(expanded, sizeof expanded);
}
