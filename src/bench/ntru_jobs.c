/* NTRU, from given coins, and libsodium's X25519 as its yardstick. */
#include <sodium.h>
#include <string.h>

#include "bench/operations.h"
#include "crypto/ntru/ntru.h"

struct exchange {
	uint8_t public_key[SV_NTRU_PUBLIC_BYTES];
	uint8_t secret_key[SV_NTRU_SECRET_BYTES];
	uint8_t ciphertext[SV_NTRU_CIPHERTEXT_BYTES];
};

static void keygen(struct sv_job *job)
{
	sv_ntru_keygen_from_coins(job->out, job->out + SV_NTRU_PUBLIC_BYTES, job->in);
}

static void encaps(struct sv_job *job)
{
	const struct exchange *exchange = job->state;

	sv_ntru_encaps_from_coins(job->out, job->out + SV_NTRU_CIPHERTEXT_BYTES,
	                          exchange->public_key, job->in);
}

static void decaps(struct sv_job *job)
{
	const struct exchange *exchange = job->state;

	sv_ntru_decaps(job->out, exchange->ciphertext, exchange->secret_key);
}

static void multiply(struct sv_job *job)
{
	const struct sv_ntru_poly *factors = job->state;

	sv_ntru_multiply((void *)job->out, &factors[0], &factors[1]);
}

static bool prepare_keygen(struct sv_job *job)
{
	job->run = keygen;
	return true;
}

static bool prepare_exchange(struct sv_job *job, void (*run)(struct sv_job *))
{
	struct exchange *exchange = sv_job_allocate(job, sizeof *exchange);
	uint8_t shared[SV_NTRU_SHARED_BYTES];

	if (!exchange)
		return false;
	sv_kernel_prefer(NULL);
	sv_ntru_keygen_from_coins(exchange->public_key, exchange->secret_key, job->in + 1);
	sv_ntru_encaps_from_coins(exchange->ciphertext, shared, exchange->public_key, job->in);
	sv_job_select(job);
	job->run = run;
	return true;
}

static bool prepare_encaps(struct sv_job *job)
{
	return prepare_exchange(job, encaps);
}

static bool prepare_decaps(struct sv_job *job)
{
	return prepare_exchange(job, decaps);
}

static bool prepare_multiply(struct sv_job *job)
{
	struct sv_ntru_poly *factors = sv_job_allocate(job, 2 * sizeof *factors);
	size_t len = SV_NTRU_N * sizeof(uint16_t);

	for (size_t i = 0; factors && i < 2; i++)
		memcpy(factors[i].at, job->in + i * len, len);
	job->run = multiply;
	return factors;
}

#define OPERATION(name, size)                                                                      \
	{                                                                                          \
		"ntru-" #name, sv_ntru_kernels, prepare_##name, .sizes = { size }                  \
	}

const struct sv_operation sv_ntru_operations[] = {
	OPERATION(keygen, SV_NTRU_PUBLIC_BYTES),
	OPERATION(encaps, SV_NTRU_CIPHERTEXT_BYTES),
	OPERATION(decaps, SV_NTRU_CIPHERTEXT_BYTES),
	OPERATION(multiply, SV_NTRU_PUBLIC_BYTES),
	{ 0 },
};

static void x25519(struct sv_job *job)
{
	if (crypto_scalarmult(job->out, job->secret, job->in) != 0)
		job->failed = true;
}

static bool prepare_x25519(struct sv_job *job)
{
	job->run = x25519;
	return true;
}

static const struct sv_kernel libsodium = { .name = "libsodium", .constant_time = true };
static const struct sv_kernel *const x25519_kernels[] = { &libsodium, NULL };

const struct sv_operation sv_x25519_operations[] = {
	{ "x25519", x25519_kernels, prepare_x25519, .sizes = { crypto_scalarmult_BYTES } },
	{ 0 },
};
