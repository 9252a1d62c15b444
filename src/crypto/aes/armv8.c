/* AES on the Armv8 crypto instructions. AESE adds its key first and AESMC is apart from it; cores
 * fuse the two when they are neighbours, and take up to eight blocks to keep busy. */
#include "crypto/aes/kernels.h"
#include "crypto/arm64.h"

#if defined(__AARCH64EL__)

#define FLAT SV_ARM64_CRYPTO SV_FLAT
#define WIDEST ((size_t)8)

typedef uint8x16_t block;

/* With four equal columns, ShiftRows changes nothing. */
SV_ARM64_CRYPTO static uint32_t sub_word(uint32_t word)
{
	return ((uint32x4_t)vaeseq_u8((block)vdupq_n_u32(word), vdupq_n_u8(0)))[0];
}

SV_ARM64_CRYPTO static void expand(struct sv_aes_key *key, const uint8_t *secret)
{
	sv_aes_expand_words(key, secret, sub_word);
	for (unsigned round = 0, rounds = key->rounds; round <= rounds; round++) {
		block round_key = vld1q_u8(key->bytes.encrypt[rounds - round]);

		vst1q_u8(key->bytes.decrypt[round],
		         round && round < rounds ? vaesimcq_u8(round_key) : round_key);
	}
}

FLAT void full_round(block *b, size_t width, block round_key, bool inverse)
{
	SV_UNROLLED
	for (size_t i = 0; i < width; i++)
		b[i] = inverse ? vaesimcq_u8(vaesdq_u8(b[i], round_key))
		               : vaesmcq_u8(vaeseq_u8(b[i], round_key));
}

/* The whole cipher but for adding the last round key, with `first` in place of the first. */
FLAT void run_rounds(const struct sv_aes_key *key, block *b, size_t width, block first,
                     bool inverse)
{
	const uint8_t(*keys)[SV_AES_BLOCK] = inverse ? key->bytes.decrypt : key->bytes.encrypt;
	const uint8_t(*end)[SV_AES_BLOCK] = keys + key->rounds - 1;

	full_round(b, width, first, inverse);
	keys++;
	do {
		full_round(b, width, vld1q_u8(*keys++), inverse);
		full_round(b, width, vld1q_u8(*keys++), inverse);
	} while (keys != end);
	SV_UNROLLED
	for (size_t i = 0; i < width; i++)
		b[i] = inverse ? vaesdq_u8(b[i], vld1q_u8(*end)) : vaeseq_u8(b[i], vld1q_u8(*end));
}

/* Each block waits for the one before, so all XORs are gathered off that path, into `first`. */
SV_ARM64_CRYPTO static void cbc_encrypt(const struct sv_aes_key *key, uint8_t *out,
                                        const uint8_t *in, size_t len, const uint8_t *iv)
{
	block last = vld1q_u8(key->bytes.encrypt[key->rounds]);
	block both = last ^ vld1q_u8(key->bytes.encrypt[0]), chain = vld1q_u8(iv) ^ last;

	for (size_t at = 0; at < len; at += SV_AES_BLOCK) {
		run_rounds(key, &chain, 1, both ^ vld1q_u8(in + at), false);
		vst1q_u8(out + at, chain ^ last);
	}
}

/* A mode in progress. `carried` is the previous ciphertext, or the counter with its words native.
 */
struct stream {
	const struct sv_aes_key *key;
	uint8_t *out;
	const uint8_t *in;
	size_t len;
	block carried;
};

/* Takes `width` blocks off the stream: CBC decryption if `inverse`, else counter mode. */
FLAT void advance(struct stream *s, size_t width, bool inverse)
{
	const uint8_t(*keys)[SV_AES_BLOCK] =
		inverse ? s->key->bytes.decrypt : s->key->bytes.encrypt;
	block b[WIDEST], last = vld1q_u8(keys[s->key->rounds]);

	SV_UNROLLED
	for (size_t i = 0; i < width; i++) {
		b[i] = inverse ? vld1q_u8(s->in + i * SV_AES_BLOCK) : vrev32q_u8(s->carried);
		if (!inverse)
			s->carried = (block)((uint32x4_t)s->carried + (uint32x4_t){ 0, 0, 0, 1 });
	}
	run_rounds(s->key, b, width, vld1q_u8(keys[0]), inverse);
	SV_UNROLLED
	for (size_t i = 0; i < width; i++) {
		block text = vld1q_u8(s->in + i * SV_AES_BLOCK);

		b[i] ^= last ^ (inverse ? s->carried : text);
		if (inverse)
			s->carried = text;
	}
	SV_UNROLLED
	for (size_t i = 0; i < width; i++)
		vst1q_u8(s->out + i * SV_AES_BLOCK, b[i]);
	s->in += width * SV_AES_BLOCK;
	s->out += width * SV_AES_BLOCK;
	s->len -= width * SV_AES_BLOCK;
}

FLAT void take_whole_blocks(struct stream *s, bool inverse)
{
	while (s->len >= WIDEST * SV_AES_BLOCK)
		advance(s, WIDEST, inverse);
	if (s->len & 4 * SV_AES_BLOCK)
		advance(s, 4, inverse);
	if (s->len & 2 * SV_AES_BLOCK)
		advance(s, 2, inverse);
	if (s->len & SV_AES_BLOCK)
		advance(s, 1, inverse);
}

SV_ARM64_CRYPTO static void cbc_decrypt(const struct sv_aes_key *key, uint8_t *out,
                                        const uint8_t *in, size_t len, const uint8_t *iv)
{
	take_whole_blocks(&(struct stream){ key, out, in, len, vld1q_u8(iv) }, true);
}

SV_ARM64_CRYPTO static void ctr(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in,
                                size_t len, const uint8_t *counter)
{
	struct stream s = { key, out, in, len, vrev32q_u8(vld1q_u8(counter)) };

	take_whole_blocks(&s, false);
	if (s.len) {
		uint8_t last[SV_AES_BLOCK] = { 0 };

		advance(&(struct stream){ key, last, last, sizeof last, s.carried }, 1, false);
		for (size_t i = 0; i < s.len; i++)
			s.out[i] = s.in[i] ^ last[i];
		sv_wipe(last, sizeof last);
	}
}

const struct sv_aes_kernel sv_aes_armv8 = {
	.base = { .name = "armv8", .needs = SV_CPU_ARM_AES, .constant_time = true },
	.expand = expand,
	.cbc_encrypt = cbc_encrypt,
	.cbc_decrypt = cbc_decrypt,
	.ctr = ctr,
};

#endif
