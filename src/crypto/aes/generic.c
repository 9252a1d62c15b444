/* The key schedule and the modes, for any kernel that can encipher blocks. */
#include "base/bytes.h"
#include "crypto/aes/kernels.h"

/* The bytes handed to a kernel at once: enough to fill the widest, or to spare a small stack. */
#define BATCH ((size_t)(SV_AES_HAS_VECTORS ? 32 : 8) * SV_AES_BLOCK)

void sv_aes_expand_words(struct sv_aes_key *key, const uint8_t *secret,
                         uint32_t (*sub_word)(uint32_t))
{
	uint32_t *words = (uint32_t *)key->words.encrypt;
	size_t period = sv_aes_secret_len(key) / 4, total = 4 * ((size_t)key->rounds + 1);
	uint32_t word = 0, constant = 1;

	for (size_t i = 0; i < period; i++)
		word = words[i] = sv_load_le32(secret + 4 * i);
	for (size_t start = period; start < total; start += period) {
		word = sub_word(word >> 8 | word << 24) ^ constant;
		constant = constant == 0x80 ? 0x1b : constant << 1;
		for (size_t i = start; i < SV_MIN(start + period, total); i++) {
			if (period == 8 && i == start + 4)
				word = sub_word(word);
			word = words[i] = word ^ words[i - period];
		}
	}
}

static inline void xor_block(uint8_t *out, const uint8_t *a, const uint8_t *b)
{
	uint32_t left[4], right[4];

	__builtin_memcpy(left, a, sizeof left);
	__builtin_memcpy(right, b, sizeof right);
	for (size_t i = 0; i < 4; i++)
		left[i] ^= right[i];
	__builtin_memcpy(out, left, sizeof left);
}

void sv_aes_generic_cbc_encrypt(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in,
                                size_t len, const uint8_t *start)
{
	for (size_t at = 0; at < len; at += SV_AES_BLOCK) {
		xor_block(out + at, in + at, at ? out + at - SV_AES_BLOCK : start);
		key->kernel->encrypt(key, out + at, 1);
	}
}

void sv_aes_generic_cbc_decrypt(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in,
                                size_t len, const uint8_t *start)
{
	uint8_t chain[SV_AES_BLOCK + BATCH]; /* the ciphertext, which `out` may overwrite */

	__builtin_memcpy(chain, start, SV_AES_BLOCK);
	for (size_t step; len; in += step, out += step, len -= step) {
		step = SV_MIN(len, BATCH);
		__builtin_memcpy(chain + SV_AES_BLOCK, in, step);
		__builtin_memcpy(out, chain + SV_AES_BLOCK, step);
		key->kernel->decrypt(key, out, step / SV_AES_BLOCK);
		for (size_t at = 0; at < step; at += SV_AES_BLOCK)
			xor_block(out + at, out + at, chain + at);
		__builtin_memcpy(chain, chain + step, SV_AES_BLOCK);
	}
}

void sv_aes_generic_ctr(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                        const uint8_t *start)
{
	uint8_t stream[BATCH];
	uint32_t counter = sv_load_be32(start + 12);
	size_t used = 0;

	for (size_t step, at; len; in += step, out += step, len -= step) {
		step = SV_MIN(len, BATCH);
		for (at = 0; at < step; at += SV_AES_BLOCK) {
			__builtin_memcpy(stream + at, start, SV_AES_BLOCK);
			sv_store_be32(stream + at + 12, counter++);
		}
		used = SV_MAX(used, at);
		key->kernel->encrypt(key, stream, at / SV_AES_BLOCK);
		for (at = 0; at + SV_AES_BLOCK <= step; at += SV_AES_BLOCK)
			xor_block(out + at, in + at, stream + at);
		for (; at < step; at++)
			out[at] = in[at] ^ stream[at];
	}
	sv_wipe(stream, used);
}
