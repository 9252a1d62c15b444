/* OpenSSL's older interface is its fastest. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include <openssl/sha.h>
#include <string.h>

#include "bench/operations.h"
#include "crypto/sha256/hmac.h"

static void hash(struct sv_job *job)
{
	struct sv_sha256 state;

	sv_sha256_init_with(&state, job->kernel);
	sv_sha256_update(&state, job->in, job->bytes);
	sv_sha256_final(&state, job->out);
}

static void authenticate(struct sv_job *job)
{
	struct sv_hmac state;

	sv_hmac_init(&state, job->state);
	sv_hmac_update(&state, job->in, job->bytes);
	sv_hmac_final(&state, job->out);
}

static bool prepare_hash(struct sv_job *job)
{
	job->run = hash;
	return true;
}

static bool prepare_hmac(struct sv_job *job)
{
	if (!sv_job_allocate(job, sizeof(struct sv_hmac_key)))
		return false;
	sv_hmac_key_init_with(job->state, job->kernel, job->secret, sizeof job->secret);
	job->run = authenticate;
	return true;
}

static void openssl_hash(struct sv_job *job)
{
	SHA256_CTX state;

	SHA256_Init(&state);
	SHA256_Update(&state, job->in, job->bytes);
	SHA256_Final(job->out, &state);
}

static bool prepare_openssl_hash(struct sv_job *job)
{
	job->run = openssl_hash;
	return true;
}

/* OpenSSL's own HMAC allocates for each message; this is what its hash allows at best. */
static void openssl_authenticate(struct sv_job *job)
{
	const SHA256_CTX *keyed = job->state;
	SHA256_CTX inner = keyed[0], outer = keyed[1];

	SHA256_Update(&inner, job->in, job->bytes);
	SHA256_Final(job->out, &inner);
	SHA256_Update(&outer, job->out, SV_SHA256_LEN);
	SHA256_Final(job->out, &outer);
}

static bool prepare_openssl_hmac(struct sv_job *job)
{
	static const uint8_t pads[] = { 0x36, 0x5c };
	SHA256_CTX *keyed = sv_job_allocate(job, SV_COUNT(pads) * sizeof *keyed);
	uint8_t block[SV_SHA256_BLOCK];

	for (size_t side = 0; keyed && side < SV_COUNT(pads); side++) {
		memset(block, pads[side], sizeof block);
		for (size_t i = 0; i < sizeof job->secret; i++)
			block[i] ^= job->secret[i];
		SHA256_Init(&keyed[side]);
		SHA256_Update(&keyed[side], block, sizeof block);
	}
	job->run = openssl_authenticate;
	return keyed;
}

const struct sv_operation sv_sha256_operations[] = {
	{ "sha-256", sv_sha256_kernels, prepare_hash, prepare_openssl_hash, SV_ANY_LENGTH(1) },
	{ "hmac-sha-256", sv_sha256_kernels, prepare_hmac, prepare_openssl_hmac, SV_ANY_LENGTH(1) },
	{ 0 },
};
