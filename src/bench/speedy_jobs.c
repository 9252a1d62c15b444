#include "bench/operations.h"
#include "crypto/speedy/speedy.h"

static void ctr(struct sv_job *job)
{
	sv_speedy_ctr(job->state, job->iv, job->out, job->in, job->bytes);
}

static void encrypt(struct sv_job *job)
{
	sv_speedy_encrypt(job->state, job->out, job->in, job->bytes / SV_SPEEDY_BLOCK);
}

static void decrypt(struct sv_job *job)
{
	sv_speedy_decrypt(job->state, job->out, job->in, job->bytes / SV_SPEEDY_BLOCK);
}

static bool prepare(struct sv_job *job, void (*run)(struct sv_job *))
{
	if (!sv_job_allocate(job, sizeof(struct sv_speedy)))
		return false;
	sv_speedy_init_with(job->state, job->kernel, job->secret, job->operation->parameter);
	job->run = run;
	return true;
}

static bool prepare_ctr(struct sv_job *job)
{
	return prepare(job, ctr);
}

static bool prepare_encrypt(struct sv_job *job)
{
	return prepare(job, encrypt);
}

static bool prepare_decrypt(struct sv_job *job)
{
	return prepare(job, decrypt);
}

/* Less in bulk than for other ciphers, since the reference works a bit at a time. */
#define OPERATION(rounds, mode, packet, step)                                                      \
	{                                                                                          \
		"speedy-" #rounds "-192-" #mode, sv_speedy_kernels, prepare_##mode,                \
			.parameter = (rounds), .sizes = { packet, 6144 }, .granule = (step)        \
	}

#define BOTH_WAYS(rounds)                                                                          \
	OPERATION(rounds, encrypt, 96, SV_SPEEDY_BLOCK),                                           \
		OPERATION(rounds, decrypt, 96, SV_SPEEDY_BLOCK)

const struct sv_operation sv_speedy_operations[] = {
	OPERATION(7, ctr, SV_PACKET_BYTES, 1), BOTH_WAYS(7), BOTH_WAYS(6), BOTH_WAYS(5), { 0 },
};
