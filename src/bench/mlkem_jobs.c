/* ML-KEM, from given coins and encoded keys; and OpenSSL's, from version 3.5 on. */
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/params.h>
#include <string.h>

#include "bench/operations.h"
#include "crypto/mlkem/mlkem.h"

/* A job's input starts with the seed, then the coins. */
#define COINS(job) ((job)->in + SV_MLKEM_SEED_BYTES)

struct exchange {
	uint8_t public_key[SV_MLKEM_PUBLIC_BYTES];
	uint8_t secret_key[SV_MLKEM_SECRET_BYTES];
	uint8_t ciphertext[SV_MLKEM_CIPHERTEXT_BYTES];
};

static void keygen(struct sv_job *job)
{
	sv_mlkem_keygen(job->out, job->out + SV_MLKEM_PUBLIC_BYTES, job->in);
}

static void encaps(struct sv_job *job)
{
	const struct exchange *exchange = job->state;

	if (!sv_mlkem_encaps(job->out, job->out + SV_MLKEM_CIPHERTEXT_BYTES, exchange->public_key,
	                     COINS(job)))
		job->failed = true;
}

static void decaps(struct sv_job *job)
{
	const struct exchange *exchange = job->state;

	sv_mlkem_decaps(job->out, exchange->ciphertext, exchange->secret_key);
}

static bool prepare(struct sv_job *job, void (*run)(struct sv_job *))
{
	struct exchange *exchange = sv_job_allocate(job, sizeof *exchange);
	uint8_t shared[SV_MLKEM_SHARED_BYTES];

	if (!exchange)
		return false;
	sv_mlkem_keygen(exchange->public_key, exchange->secret_key, job->in);
	job->failed =
		!sv_mlkem_encaps(exchange->ciphertext, shared, exchange->public_key, COINS(job));
	/* Now and then a ciphertext is damaged, so that checks cover rejection too. */
	exchange->ciphertext[job->secret[0]] ^= job->secret[1] & 1;
	job->run = run;
	return true;
}

static bool prepare_keygen(struct sv_job *job)
{
	return prepare(job, keygen);
}

static bool prepare_encaps(struct sv_job *job)
{
	return prepare(job, encaps);
}

static bool prepare_decaps(struct sv_job *job)
{
	return prepare(job, decaps);
}

/* OpenSSL at its best has read the key beforehand, so its matrix and hash are ready. Parameters go
 * by their names' text, so that a program built with older headers can use a newer library. */
struct contexts {
	EVP_PKEY_CTX *generating, *using;
	EVP_PKEY *key;
	uint8_t ciphertext[SV_MLKEM_CIPHERTEXT_BYTES];
};

static bool openssl_offers(void)
{
	EVP_KEM *kem = EVP_KEM_fetch(NULL, "ML-KEM-768", NULL);
	bool found = kem;

	EVP_KEM_free(kem);
	ERR_clear_error();
	return found;
}

static void openssl_keygen(struct sv_job *job)
{
	struct contexts *contexts = job->state;
	OSSL_PARAM seed[] = { OSSL_PARAM_octet_string("seed", job->in, SV_MLKEM_SEED_BYTES),
		              OSSL_PARAM_END };

	EVP_PKEY_free(contexts->key);
	contexts->key = NULL;
	job->failed |= EVP_PKEY_CTX_set_params(contexts->generating, seed) <= 0 ||
	               EVP_PKEY_generate(contexts->generating, &contexts->key) <= 0;
}

static void openssl_encode_keys(struct sv_job *job)
{
	const struct contexts *contexts = job->state;
	OSSL_PARAM keys[] = { OSSL_PARAM_octet_string("pub", job->out, SV_MLKEM_PUBLIC_BYTES),
		              OSSL_PARAM_octet_string("priv", job->out + SV_MLKEM_PUBLIC_BYTES,
		                                      SV_MLKEM_SECRET_BYTES),
		              OSSL_PARAM_END };

	job->failed |= EVP_PKEY_get_params(contexts->key, keys) <= 0;
}

static void openssl_encaps(struct sv_job *job)
{
	const struct contexts *contexts = job->state;
	OSSL_PARAM coins[] = { OSSL_PARAM_octet_string("ikme", COINS(job), SV_MLKEM_COINS_BYTES),
		               OSSL_PARAM_END };
	size_t len = SV_MLKEM_CIPHERTEXT_BYTES, shared_len = SV_MLKEM_SHARED_BYTES;

	job->failed |= EVP_PKEY_CTX_set_params(contexts->using, coins) <= 0 ||
	               EVP_PKEY_encapsulate(contexts->using, job->out, &len, job->out + len,
	                                    &shared_len) <= 0;
}

static void openssl_decaps(struct sv_job *job)
{
	const struct contexts *contexts = job->state;
	size_t len = SV_MLKEM_SHARED_BYTES;

	job->failed |= EVP_PKEY_decapsulate(contexts->using, job->out, &len, contexts->ciphertext,
	                                    sizeof contexts->ciphertext) <= 0;
}

static void openssl_release(void *state)
{
	struct contexts *contexts = state;

	EVP_PKEY_CTX_free(contexts->generating);
	EVP_PKEY_CTX_free(contexts->using);
	EVP_PKEY_free(contexts->key);
}

static bool use_openssl(struct sv_job *job)
{
	struct exchange ours = *(const struct exchange *)job->state;
	struct contexts *contexts = sv_job_allocate(job, sizeof *contexts);

	if (!contexts)
		return false;
	job->release = openssl_release;
	memcpy(contexts->ciphertext, ours.ciphertext, sizeof ours.ciphertext);
	contexts->generating = EVP_PKEY_CTX_new_from_name(NULL, "ML-KEM-768", NULL);
	if (EVP_PKEY_keygen_init(contexts->generating) <= 0)
		return false;
	if (job->run == keygen) {
		job->run = openssl_keygen;
		job->conclude = openssl_encode_keys;
		return true;
	}
	openssl_keygen(job);
	contexts->using = EVP_PKEY_CTX_new_from_pkey(NULL, contexts->key, NULL);
	job->run = job->run == encaps ? openssl_encaps : openssl_decaps;
	return (job->run == openssl_encaps ? EVP_PKEY_encapsulate_init
	                                   : EVP_PKEY_decapsulate_init)(contexts->using, NULL) > 0;
}

#define OPERATION(name, size)                                                                      \
	{                                                                                          \
		"ml-kem-768-" #name, sv_mlkem_kernels, prepare_##name, use_openssl,                \
			.sizes = { size }, .openssl_offers = openssl_offers                        \
	}

const struct sv_operation sv_mlkem_operations[] = {
	OPERATION(keygen, SV_MLKEM_PUBLIC_BYTES),
	OPERATION(encaps, SV_MLKEM_CIPHERTEXT_BYTES),
	OPERATION(decaps, SV_MLKEM_CIPHERTEXT_BYTES),
	{ 0 },
};
