/* OpenSSL's GCM as a kernel, with a context for each message, as in aes/openssl.c. */
#include "crypto/aes/evp.h"
#include "crypto/gcm/kernels.h"

static EVP_CIPHER_CTX *new_context(const struct sv_gcm_key *key)
{
	return sv_evp_new("GCM", (const uint8_t *)key->aes.bytes.encrypt, SV_GCM_KEY, true);
}

static void seal(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len,
                 const uint8_t *header, size_t header_len, const uint8_t *nonce)
{
	EVP_CIPHER_CTX *context = new_context(key);

	sv_evp_seal(context, out, in, len, header, header_len, nonce);
	EVP_CIPHER_CTX_free(context);
}

static bool unseal(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len,
                   const uint8_t *header, size_t header_len, const uint8_t *nonce)
{
	EVP_CIPHER_CTX *context = new_context(key);
	bool authentic = sv_evp_open(context, out, in, len, header, header_len, nonce);

	EVP_CIPHER_CTX_free(context);
	return sv_gcm_verdict(authentic, out, len);
}

const struct sv_gcm_kernel sv_gcm_openssl = {
	.base = { .name = "openssl", .by_name_only = true },
	.aes = &sv_aes_openssl,
	.seal = seal,
	.open = unseal,
};
