/* Reads the input as PEM text, and again as the DER inside a block, which mutations of base64 would
 * seldom reach. A key that is accepted must work. */
#include <openssl/pem.h>
#include <stdlib.h>

#include "crypto/rsa/pem.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_key(const void *text, size_t len)
{
	static struct sv_rsa_private key;
	uint8_t block[SV_RSA_MAX_BYTES], message = 7;
	struct sv_error err;

	if (sv_rsa_public_from_pem(&key.public_key, text, len, "input", &err) &&
	    !(sv_is_pem(text, len) && sv_rsa_encrypt(&key.public_key, block, &message, 1, NULL, 0)))
		abort();
	if (sv_rsa_private_from_pem(&key, text, len, "input", &err) &&
	    !(sv_rsa_decrypt(&key, &message, 1, block, key.public_key.bytes, NULL, 0) &&
	      message == 7))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const labels[] = { "RSA PRIVATE KEY", "RSA PUBLIC KEY" };

	read_key(data, size);
	for (size_t i = 0; i < SV_COUNT(labels); i++) {
		BIO *wrapped = BIO_new(BIO_s_mem());
		char *text;

		if (PEM_write_bio(wrapped, labels[i], "", data, (long)size) > 0) {
			long len = BIO_get_mem_data(wrapped, &text);

			read_key(text, (size_t)len);
		}
		BIO_free(wrapped);
	}
	return 0;
}
