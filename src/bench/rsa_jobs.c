#include <string.h>

#include "bench/operations.h"
#include "crypto/rsa/rsa.h"

/* Making a key takes luck, so every kernel makes the same one. */
static const uint8_t seed[SV_RSA_SEED_BYTES] = "the key that svoice bench uses";

static void private_op(struct sv_job *job)
{
	if (!sv_rsa_private_op(job->state, job->out, job->in))
		job->failed = true;
}

static void public_op(struct sv_job *job)
{
	const struct sv_rsa_private *key = job->state;

	if (!sv_rsa_public_op(&key->public_key, job->out, job->in))
		job->failed = true;
}

static void multiply(struct sv_job *job)
{
	const struct sv_rsa_private *key = job->state;
	const struct sv_modulus *n = &key->public_key.n;

	sv_rsa_multiply((void *)job->out, (const void *)job->in, n->r_squared, n);
}

static void generate(struct sv_job *job)
{
	struct sv_rsa_private *key = job->state;

	sv_rsa_generate_from_seed(key, 8 * job->bytes, seed);
	sv_rsa_export_modulus(job->out, &key->public_key);
}

static bool prepare(struct sv_job *job, void (*run)(struct sv_job *))
{
	static struct sv_rsa_private keys[2];
	struct sv_rsa_private *key = &keys[job->bytes > 128];

	if (!sv_job_allocate(job, sizeof *key))
		return false;
	if (!key->public_key.bits) {
		sv_kernel_prefer(NULL);
		sv_rsa_generate_from_seed(key, 8 * job->bytes, seed);
		sv_job_select(job);
	}
	memcpy(job->state, key, sizeof *key);
	/* Below the modulus, whether it is read as bytes or as limbs. */
	memset(job->in, 0, 1);
	memset(job->in + job->bytes - sizeof(sv_limb), 0, sizeof(sv_limb));
	job->run = run;
	return true;
}

static bool prepare_private(struct sv_job *job)
{
	return prepare(job, private_op);
}

static bool prepare_public(struct sv_job *job)
{
	return prepare(job, public_op);
}

static bool prepare_multiply(struct sv_job *job)
{
	return prepare(job, multiply);
}

static bool prepare_keygen(struct sv_job *job)
{
	return prepare(job, generate);
}

const struct sv_operation sv_rsa_operations[] = {
	{ "rsa-2048-private", sv_rsa_kernels, prepare_private, .sizes = { 256 } },
	{ "rsa-2048-public", sv_rsa_kernels, prepare_public, .sizes = { 256 } },
	{ "rsa-1024-private", sv_rsa_kernels, prepare_private, .sizes = { 128 } },
	{ "rsa-1024-public", sv_rsa_kernels, prepare_public, .sizes = { 128 } },
	{ "rsa-1024-keygen", sv_rsa_kernels, prepare_keygen, .sizes = { 128 }, .ours_only = true },
	{ "rsa-1024-multiply", sv_rsa_kernels, prepare_multiply, .sizes = { 128 },
	  .ours_only = true },
	{ 0 },
};
