#include "crypto/aes/evp.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	TAG_LEN = 16,
	STEP_MAX = 1 << 30, /* EVP counts in ints */
	SAME_DIRECTION = -1,
};

static void require(bool succeeded)
{
	if (succeeded)
		return;
	ERR_print_errors_fp(stderr);
	abort();
}

EVP_CIPHER_CTX *sv_evp_new(const char *mode, const uint8_t *secret, size_t secret_len,
                           bool encrypts)
{
	char name[32];

	snprintf(name, sizeof name, "AES-%u-%s", (unsigned)secret_len * 8, mode);
	EVP_CIPHER *cipher = EVP_CIPHER_fetch(NULL, name, NULL);
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();

	require(cipher && context &&
	        EVP_CipherInit_ex2(context, cipher, secret, NULL, encrypts, NULL));
	if (EVP_CIPHER_get_mode(cipher) == EVP_CIPH_CBC_MODE && !encrypts)
		require(EVP_CIPHER_CTX_set_padding(context, 0));
	EVP_CIPHER_free(cipher);
	return context;
}

void sv_evp_rekey(EVP_CIPHER_CTX *context, const uint8_t *secret)
{
	require(EVP_CipherInit_ex2(context, NULL, secret, NULL, SAME_DIRECTION, NULL));
}

/* With no `out`, the input is GCM's header. */
static void update(EVP_CIPHER_CTX *context, uint8_t *out, const uint8_t *in, size_t len)
{
	int written;

	for (size_t at = 0; at < len; at += STEP_MAX)
		require(EVP_CipherUpdate(context, out ? out + at : NULL, &written, in + at,
		                         (int)SV_MIN(len - at, STEP_MAX)));
}

void sv_evp_run(EVP_CIPHER_CTX *context, uint8_t *out, const uint8_t *in, size_t len,
                const uint8_t *iv)
{
	require(EVP_CipherInit_ex2(context, NULL, NULL, iv, SAME_DIRECTION, NULL));
	update(context, out, in, len);
}

void sv_evp_seal(EVP_CIPHER_CTX *context, uint8_t *out, const uint8_t *in, size_t len,
                 const uint8_t *header, size_t header_len, const uint8_t *nonce)
{
	OSSL_PARAM tag[] = { OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, out + len,
		                                     TAG_LEN),
		             OSSL_PARAM_END };
	int written;

	require(EVP_EncryptInit_ex2(context, NULL, NULL, nonce, NULL));
	update(context, NULL, header, header_len);
	update(context, out, in, len);
	require(EVP_EncryptFinal_ex(context, out + len, &written) &&
	        EVP_CIPHER_CTX_get_params(context, tag));
}

bool sv_evp_open(EVP_CIPHER_CTX *context, uint8_t *out, const uint8_t *in, size_t len,
                 const uint8_t *header, size_t header_len, const uint8_t *nonce)
{
	OSSL_PARAM tag[] = { OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, (void *)(in + len),
		                                     TAG_LEN),
		             OSSL_PARAM_END };
	uint8_t nothing[TAG_LEN];
	int written;

	require(EVP_DecryptInit_ex2(context, NULL, NULL, nonce, tag));
	update(context, NULL, header, header_len);
	update(context, out, in, len);
	return EVP_DecryptFinal_ex(context, nothing, &written) > 0;
}
