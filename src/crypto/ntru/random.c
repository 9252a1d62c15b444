/* The forms that draw their own coins: the only part of NTRU that needs libsodium. */
#include <sodium.h>

#include "crypto/ntru/ntru.h"

/* Stretching a seed with ChaCha20 is several times quicker than asking the system for it all. */
static void draw(uint8_t *coins, size_t len)
{
	uint8_t seed[randombytes_SEEDBYTES];

	randombytes_buf(seed, sizeof seed);
	randombytes_buf_deterministic(coins, len, seed);
	sv_wipe(seed, sizeof seed);
}

void sv_ntru_keygen(uint8_t public_key[static SV_NTRU_PUBLIC_BYTES],
                    uint8_t secret_key[static SV_NTRU_SECRET_BYTES])
{
	uint8_t coins[SV_NTRU_KEYGEN_COINS];

	draw(coins, sizeof coins);
	sv_ntru_keygen_from_coins(public_key, secret_key, coins);
	sv_wipe(coins, sizeof coins);
}

void sv_ntru_encaps(uint8_t ciphertext[static SV_NTRU_CIPHERTEXT_BYTES],
                    uint8_t shared[static SV_NTRU_SHARED_BYTES],
                    const uint8_t public_key[static SV_NTRU_PUBLIC_BYTES])
{
	uint8_t coins[SV_NTRU_ENCAPS_COINS];

	draw(coins, sizeof coins);
	sv_ntru_encaps_from_coins(ciphertext, shared, public_key, coins);
	sv_wipe(coins, sizeof coins);
}
