/* What an AES kernel provides, and the parts that kernels share. */
#pragma once

#include "crypto/aes/aes.h"

/* Enciphers or deciphers `count` independent blocks in place. */
typedef void sv_aes_blocks(const struct sv_aes_key *key, uint8_t *blocks, size_t count);

/* Runs a mode over `len` bytes, which may be none, from an IV or a first counter block. */
typedef void sv_aes_mode(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                         const uint8_t *start);

struct sv_aes_kernel {
	struct sv_kernel base;
	/* Fills in the round keys; `key->rounds` is already set. */
	void (*expand)(struct sv_aes_key *key, const uint8_t *secret);
	sv_aes_mode *cbc_encrypt, *cbc_decrypt;
	sv_aes_mode *ctr; /* the caller sees to it that the counter's low 32 bits do not wrap */
	sv_aes_blocks *encrypt, *decrypt; /* needed only by the generic modes */
};

extern const struct sv_aes_kernel sv_aes_avx512, sv_aes_vaes, sv_aes_aesni, sv_aes_avx2,
	sv_aes_portable, sv_aes_scalar, sv_aes_same, sv_aes_table, sv_aes_reference, sv_aes_openssl;

extern const struct sv_aes_kernel sv_aes_armv8, sv_aes_neon, sv_aes_same_m4;

#if defined(__ARM_ARCH_7EM__) && !__STDC_HOSTED__
#define SV_AES_HAS_SAME_M4 1
#else
#define SV_AES_HAS_SAME_M4 0
#endif

/* The modes for a kernel that has only `encrypt` and `decrypt`. */
sv_aes_mode sv_aes_generic_cbc_encrypt, sv_aes_generic_cbc_decrypt, sv_aes_generic_ctr;

#define SV_AES_GENERIC_MODES(encrypt_blocks, decrypt_blocks)                                       \
	.cbc_encrypt = sv_aes_generic_cbc_encrypt, .cbc_decrypt = sv_aes_generic_cbc_decrypt,      \
	.ctr = sv_aes_generic_ctr, .encrypt = (encrypt_blocks), .decrypt = (decrypt_blocks)

static inline size_t sv_aes_secret_len(const struct sv_aes_key *key)
{
	return 4 * ((size_t)key->rounds - 6);
}

/* The key schedule, a word at a time, into `key->words.encrypt`. A word is a column, with row 0
 * in its low byte; `sub_word` passes each of a word's bytes through the S-box. */
void sv_aes_expand_words(struct sv_aes_key *key, const uint8_t *secret,
                         uint32_t (*sub_word)(uint32_t));

/* The serial work, which wider vectors cannot speed up, for every kernel with AES-NI. */
void sv_aes_aesni_expand(struct sv_aes_key *key, const uint8_t *secret);
sv_aes_mode sv_aes_aesni_cbc_encrypt;
