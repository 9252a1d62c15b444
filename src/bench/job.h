/* A job is one operation, on one kernel, with its keys and seeded input ready, to be run again and
 * again. Jobs with the same operation, length and seed must give the same output. */
#pragma once

#include "crypto/kernel.h"

enum {
	SV_JOB_HEADER = 8,   /* as in a voice packet */
	SV_JOB_SLACK = 4096, /* `in` and `out` have room for this much more than `bytes` */
	SV_SIZES_MAX = 2,
};

struct sv_job;

struct sv_operation {
	const char *name;
	const struct sv_kernel *const *kernels;
	/* Sets up `state` and `run` on the selected kernel. False if memory is short. */
	bool (*prepare)(struct sv_job *job);
	/* The same for the `openssl` row, where OpenSSL has a faster way than that kernel's. */
	bool (*prepare_openssl)(struct sv_job *job);
	unsigned parameter;         /* bytes of key, or rounds */
	bool ours_only;             /* OpenSSL does not offer it */
	size_t sizes[SV_SIZES_MAX]; /* to time: a voice packet and bulk, or one fixed size */
	size_t granule;             /* takes any multiple of this; 0 for a fixed size */
	/* For a family with no `openssl` kernel: whether the OpenSSL in use can do it all the same.
	 */
	bool (*openssl_offers)(void);
};

struct sv_job {
	void (*run)(struct sv_job *job);
	void (*conclude)(struct sv_job *job); /* if set, derives `out` from what `run` made */
	void (*release)(void *state);
	void *state;
	const struct sv_operation *operation;
	const struct sv_kernel *kernel;
	uint8_t *in, *out;
	size_t bytes;
	bool alone;  /* is timed with each run finished before the next starts */
	bool failed; /* set by a `run` that was refused */
	uint8_t secret[32], iv[16], header[SV_JOB_HEADER];
};

/* NULL if memory is short. Leaves `kernel` as the preferred one. */
struct sv_job *sv_job_new(const struct sv_operation *operation, const struct sv_kernel *kernel,
                          size_t bytes, uint64_t seed);
void sv_job_free(struct sv_job *job); /* takes NULL */

/* Replaces the job's state by `size` aligned zeros and returns them, or NULL. `release`, if set
 * afterwards, frees what they point to. */
void *sv_job_allocate(struct sv_job *job, size_t size);

/* Some families choose their kernel at each call: do this before running a job. */
void sv_job_select(const struct sv_job *job);

/* Runs both, and compares all of their output buffers. */
SV_MUST_USE bool sv_jobs_agree(struct sv_job *a, struct sv_job *b);
