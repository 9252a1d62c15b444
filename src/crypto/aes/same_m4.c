/* SAME on the Cortex-M4's packed-byte instructions: see same_m4_rounds.S. Counter mode needs only
 * encryption, so decryption is left to the portable SAME, which shares its key. */
#include "crypto/aes/kernels.h"

#if SV_AES_HAS_SAME_M4

#define LANES ((size_t)4)

void sv_aes_same_m4_rounds(uint8_t blocks[static LANES * SV_AES_BLOCK], const uint32_t *round_keys,
                           unsigned rounds);

static void expand(struct sv_aes_key *key, const uint8_t *secret)
{
	sv_aes_same.expand(key, secret);
}

static void encrypt(const struct sv_aes_key *key, uint8_t *blocks, size_t count)
{
	for (; count >= LANES; count -= LANES, blocks += LANES * SV_AES_BLOCK)
		sv_aes_same_m4_rounds(blocks, key->words.encrypt[0], key->rounds);
	if (count) {
		uint8_t padded[LANES * SV_AES_BLOCK] = { 0 };

		__builtin_memcpy(padded, blocks, count * SV_AES_BLOCK);
		sv_aes_same_m4_rounds(padded, key->words.encrypt[0], key->rounds);
		__builtin_memcpy(blocks, padded, count * SV_AES_BLOCK);
		sv_wipe(padded, sizeof padded);
	}
}

static void decrypt(const struct sv_aes_key *key, uint8_t *blocks, size_t count)
{
	sv_aes_same.decrypt(key, blocks, count);
}

const struct sv_aes_kernel sv_aes_same_m4 = {
	.base = { .name = "same-m4", .by_name_only = true },
	.expand = expand,
	SV_AES_GENERIC_MODES(encrypt, decrypt),
};

#endif
