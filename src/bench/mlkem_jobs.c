/* ML-KEM, from given coins and encoded keys. */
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

const struct sv_operation sv_mlkem_operations[] = {
	{ "ml-kem-768-keygen", sv_mlkem_kernels, prepare_keygen,
	  .sizes = { SV_MLKEM_PUBLIC_BYTES } },
	{ "ml-kem-768-encaps", sv_mlkem_kernels, prepare_encaps,
	  .sizes = { SV_MLKEM_CIPHERTEXT_BYTES } },
	{ "ml-kem-768-decaps", sv_mlkem_kernels, prepare_decaps,
	  .sizes = { SV_MLKEM_CIPHERTEXT_BYTES } },
	{ 0 },
};
