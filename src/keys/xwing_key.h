/* X-Wing's keys (draft-connolly-cfrg-xwing-kem): ML-KEM-768 and X25519 from one seed. */
#pragma once

#include "crypto/mlkem/mlkem.h"

#define SV_X25519_BYTES 32
#define SV_XWING_SEED_BYTES 32
#define SV_XWING_PUBLIC_BYTES (SV_MLKEM_PUBLIC_BYTES + SV_X25519_BYTES) /* in this order */

/* All that decapsulation needs. */
struct sv_xwing_secret {
	uint8_t mlkem[SV_MLKEM_SECRET_BYTES];
	uint8_t x25519[SV_X25519_BYTES];
	uint8_t x25519_public[SV_X25519_BYTES];
};

void sv_xwing_expand(uint8_t public_key[static SV_XWING_PUBLIC_BYTES],
                     struct sv_xwing_secret *secret,
                     const uint8_t seed[static SV_XWING_SEED_BYTES]);
