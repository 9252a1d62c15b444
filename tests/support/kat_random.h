/* The generator behind NIST's post-quantum known answers: AES-256 CTR_DRBG (SP 800-90A) with no
 * derivation function. The lengths of the draws affect what follows. */
#pragma once

#include "crypto/ntru/ntru.h"

enum {
	KAT_SEED_BYTES = 48
};

struct kat_random {
	uint8_t key[32];
	uint8_t counter[16];
};

void kat_random_init(struct kat_random *random, const uint8_t seed[static KAT_SEED_BYTES]);
void kat_random_draw(struct kat_random *random, uint8_t *bytes, size_t len);

/* Draws in the two parts that NTRU's known answers use. */
void kat_random_keygen_coins(struct kat_random *random, uint8_t coins[static SV_NTRU_KEYGEN_COINS]);
