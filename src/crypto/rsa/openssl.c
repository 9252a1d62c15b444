/* OpenSSL's RSA as a row of the table. It is at its best only once it has set a key up, so each
 * thread keeps the last public and the last private key that it used. */
#include <openssl/rsa.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "crypto/rsa/evp.h"
#include "crypto/rsa/kernels.h"

struct slot {
	struct sv_rsa_public key;
	EVP_PKEY_CTX *context;
};

struct cache {
	struct slot encrypting, decrypting;
};

static pthread_key_t cache_key;
static bool have_cache_key;

static void free_cache(void *memory)
{
	struct cache *cache = memory;

	EVP_PKEY_CTX_free(cache->encrypting.context);
	EVP_PKEY_CTX_free(cache->decrypting.context);
	free(cache);
}

static void make_cache_key(void)
{
	have_cache_key = pthread_key_create(&cache_key, free_cache) == 0;
}

static struct cache *own_cache(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (pthread_once(&once, make_cache_key) != 0 || !have_cache_key)
		return NULL;
	struct cache *cache = pthread_getspecific(cache_key);

	if (!cache && (cache = calloc(1, sizeof *cache)) &&
	    pthread_setspecific(cache_key, cache) != 0) {
		free(cache);
		return NULL;
	}
	return cache;
}

static bool holds(const struct slot *slot, const struct sv_rsa_public *key)
{
	return slot->context && slot->key.bits == key->bits &&
	       !memcmp(slot->key.n.value, key->n.value, key->n.limbs * sizeof(sv_limb)) &&
	       !memcmp(slot->key.exponent, key->exponent, sizeof key->exponent);
}

/* Takes over `converted`, which may be NULL. */
static bool fill(struct slot *slot, const struct sv_rsa_public *key, EVP_PKEY *converted,
                 int (*start)(EVP_PKEY_CTX *))
{
	EVP_PKEY_CTX *context = converted ? EVP_PKEY_CTX_new(converted, NULL) : NULL;

	EVP_PKEY_free(converted);
	if (!context || start(context) <= 0 ||
	    EVP_PKEY_CTX_set_rsa_padding(context, RSA_NO_PADDING) <= 0) {
		EVP_PKEY_CTX_free(context);
		return false;
	}
	EVP_PKEY_CTX_free(slot->context);
	slot->context = context;
	slot->key = *key;
	return true;
}

static bool public_op(const struct sv_rsa_public *key, uint8_t *out, const uint8_t *in)
{
	struct cache *cache = own_cache();
	size_t len = key->bytes;

	return cache &&
	       (holds(&cache->encrypting, key) ||
	        fill(&cache->encrypting, key, sv_rsa_public_to_evp(key), EVP_PKEY_encrypt_init)) &&
	       EVP_PKEY_encrypt(cache->encrypting.context, out, &len, in, len) > 0;
}

static bool private_op(const struct sv_rsa_private *key, uint8_t *out, const uint8_t *in)
{
	struct cache *cache = own_cache();
	size_t len = key->public_key.bytes;

	return cache &&
	       (holds(&cache->decrypting, &key->public_key) ||
	        fill(&cache->decrypting, &key->public_key, sv_rsa_private_to_evp(key),
	             EVP_PKEY_decrypt_init)) &&
	       EVP_PKEY_decrypt(cache->decrypting.context, out, &len, in, len) > 0;
}

static bool generate(struct sv_rsa_private *key, size_t bits)
{
	EVP_PKEY *made = EVP_RSA_gen(bits);
	bool done = made && sv_rsa_private_from_evp(key, made);

	EVP_PKEY_free(made);
	return done;
}

const struct sv_rsa_kernel sv_rsa_openssl = {
	.kernel = { .name = "openssl", .constant_time = true, .by_name_only = true },
	.peer = &(const struct sv_rsa_peer){ generate, public_op, private_op },
};
