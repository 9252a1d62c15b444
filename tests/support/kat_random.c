#include "kat_random.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

static void next_blocks(struct kat_random *random, uint8_t *bytes, size_t len)
{
	EVP_CIPHER_CTX *aes = EVP_CIPHER_CTX_new();

	if (!aes || !EVP_EncryptInit_ex(aes, EVP_aes_256_ecb(), NULL, random->key, NULL))
		abort();
	for (size_t done = 0; done < len; done += 16) {
		uint8_t block[32];
		int written;

		for (int i = 15; i >= 0 && ++random->counter[i] == 0; i--)
			continue;
		if (!EVP_EncryptUpdate(aes, block, &written, random->counter, 16))
			abort();
		memcpy(bytes + done, block, SV_MIN(len - done, 16));
	}
	EVP_CIPHER_CTX_free(aes);
}

static void update(struct kat_random *random, const uint8_t data[static KAT_SEED_BYTES])
{
	uint8_t state[KAT_SEED_BYTES];

	next_blocks(random, state, sizeof state);
	for (size_t i = 0; i < sizeof state; i++)
		state[i] ^= data[i];
	memcpy(random->key, state, sizeof random->key);
	memcpy(random->counter, state + sizeof random->key, sizeof random->counter);
}

void kat_random_init(struct kat_random *random, const uint8_t seed[static KAT_SEED_BYTES])
{
	memset(random, 0, sizeof *random);
	update(random, seed);
}

void kat_random_draw(struct kat_random *random, uint8_t *bytes, size_t len)
{
	static const uint8_t nothing[KAT_SEED_BYTES];

	next_blocks(random, bytes, len);
	update(random, nothing);
}

void kat_random_keygen_coins(struct kat_random *random, uint8_t coins[static SV_NTRU_KEYGEN_COINS])
{
	kat_random_draw(random, coins, SV_NTRU_ENCAPS_COINS);
	kat_random_draw(random, coins + SV_NTRU_ENCAPS_COINS,
	                SV_NTRU_KEYGEN_COINS - SV_NTRU_ENCAPS_COINS);
}
