/* Engines are deprecated, but are still how most boards offer their hardware. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "bench/offload.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <stdio.h>
#include <string.h>

#if !defined(OPENSSL_NO_ENGINE) && __has_include(<openssl/engine.h>)
#include <openssl/engine.h>

static bool name_engine(struct sv_offload *offload, const EVP_CIPHER *cipher)
{
	ENGINE *engine = ENGINE_get_cipher_engine(EVP_CIPHER_get_nid(cipher));

	if (!engine)
		return false;
	snprintf(offload->name, sizeof offload->name, "%s engine", ENGINE_get_id(engine));
	ENGINE_finish(engine);
	return true;
}
#else
#define name_engine(offload, cipher) false
#endif

struct sv_offload sv_offload_of(const char *cipher)
{
	struct sv_offload offload = { 0 };
	char mode[sizeof "aes-128-cbc"];

	snprintf(mode, sizeof mode, "%s", strcmp(cipher, "aes-128-eea2") ? cipher : "aes-128-ctr");
	EVP_CIPHER *fetched = strncmp(mode, "aes-", 4) ? NULL : EVP_CIPHER_fetch(NULL, mode, NULL);

	if (!fetched) {
		ERR_clear_error();
		return offload;
	}
	offload.is_external = name_engine(&offload, fetched);
	if (!offload.is_external) {
		const char *provider = OSSL_PROVIDER_get0_name(EVP_CIPHER_get0_provider(fetched));

		snprintf(offload.name, sizeof offload.name, "%s provider", provider);
		offload.is_external =
			strcmp(provider, "default") != 0 && strcmp(provider, "fips") != 0;
	}
	EVP_CIPHER_free(fetched);
	return offload;
}
