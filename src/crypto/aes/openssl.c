/* OpenSSL's AES as a kernel. A key must stay plain, shareable data, so it holds only the secret,
 * and each message gets a context of its own. */
#include <string.h>

#include "crypto/aes/evp.h"
#include "crypto/aes/kernels.h"

static void expand(struct sv_aes_key *key, const uint8_t *secret)
{
	memcpy(key->bytes.encrypt, secret, sv_aes_secret_len(key));
}

static void run(const char *mode, bool encrypts, const struct sv_aes_key *key, uint8_t *out,
                const uint8_t *in, size_t len, const uint8_t *start)
{
	const uint8_t *secret = (const uint8_t *)key->bytes.encrypt;
	EVP_CIPHER_CTX *context = sv_evp_new(mode, secret, sv_aes_secret_len(key), encrypts);

	sv_evp_run(context, out, in, len, start);
	EVP_CIPHER_CTX_free(context);
}

static void cbc_encrypt(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                        const uint8_t *iv)
{
	run("CBC", true, key, out, in, len, iv);
}

static void cbc_decrypt(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                        const uint8_t *iv)
{
	run("CBC", false, key, out, in, len, iv);
}

static void ctr(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                const uint8_t *counter)
{
	run("CTR", true, key, out, in, len, counter);
}

/* Not marked constant-time: OpenSSL falls back to tables on some processors. */
const struct sv_aes_kernel sv_aes_openssl = {
	.base = { .name = "openssl", .by_name_only = true },
	.expand = expand,
	.cbc_encrypt = cbc_encrypt,
	.cbc_decrypt = cbc_decrypt,
	.ctr = ctr,
};
