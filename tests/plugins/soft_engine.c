/* An OpenSSL engine that stands in for a board's hardware: it offers OpenSSL's own AES-128-CBC. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include <openssl/evp.h>

#if !defined(OPENSSL_NO_ENGINE) && __has_include(<openssl/engine.h>)
#include <openssl/engine.h>

static int offer(ENGINE *engine, const EVP_CIPHER **cipher, const int **offered, int nid)
{
	static const int nids[] = { NID_aes_128_cbc };

	(void)engine;
	if (!cipher) {
		*offered = nids;
		return 1;
	}
	*cipher = nid == nids[0] ? EVP_aes_128_cbc() : NULL;
	return *cipher != NULL;
}

static int bind_soft(ENGINE *engine, const char *id)
{
	(void)id;
	return ENGINE_set_id(engine, "soft") && ENGINE_set_name(engine, "for tests") &&
	       ENGINE_set_ciphers(engine, offer);
}

IMPLEMENT_DYNAMIC_CHECK_FN()
IMPLEMENT_DYNAMIC_BIND_FN(bind_soft)
#endif
