/* GHASH a bit at a time, as algorithm 1 of SP 800-38D gives it. */
#include "base/bytes.h"
#include "crypto/gcm/kernels.h"

static void prepare(struct sv_gcm_key *key, const uint8_t *hash_key)
{
	key->powers[0][0] = sv_load_be64(hash_key);
	key->powers[0][1] = sv_load_be64(hash_key + 8);
}

static void ghash(const struct sv_gcm_key *key, uint8_t *state, const uint8_t *blocks, size_t count)
{
	for (; count--; blocks += SV_AES_BLOCK) {
		uint64_t left = key->powers[0][0], right = key->powers[0][1], product[2] = { 0 };

		for (unsigned bit = 0; bit < 128; bit++) {
			bool overflows = right & 1;

			if ((state[bit / 8] ^ blocks[bit / 8]) & 0x80 >> bit % 8) {
				product[0] ^= left;
				product[1] ^= right;
			}
			right = right >> 1 | left << 63;
			left = left >> 1 ^ (overflows ? (uint64_t)0xe1 << 56 : 0);
		}
		sv_store_be64(state, product[0]);
		sv_store_be64(state + 8, product[1]);
	}
}

const struct sv_gcm_kernel sv_gcm_reference = {
	.base = { .name = "reference", .by_name_only = true },
	.aes = &sv_aes_reference,
	.prepare = prepare,
	.seal = sv_gcm_generic_seal,
	.open = sv_gcm_generic_open,
	.ghash = ghash,
};
