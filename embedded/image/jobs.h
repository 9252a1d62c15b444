/* Work for the kernels, compiled both into each image and into the runner. The runner fills in a
 * job, has the target and the host each do it, and compares their memory. */
#pragma once

#include "base/base.h"

#define JOB_LEN_MAX 8208 /* 512 AES blocks and one more, or 342 of SPEEDY's */
#define JOB_SLOT (JOB_LEN_MAX + 48)
#define JOB_NAME 24

/* This has one layout on every little-endian machine. */
struct job {
	/* What job_select() says of the task. */
	char operation[JOB_NAME], kernel[JOB_NAME];
	uint32_t unit;     /* lengths are multiples of this; 0 if it takes no length */
	uint32_t variants; /* how many key lengths, or numbers of rounds, there are */
	uint32_t constant_time;
	uint32_t
		has_public_result; /* that comes of the secret and may steer it, so traces differ */

	uint32_t variant, len;
	uint32_t in_at, out_at; /* in `memory`: the same or apart, with room for a tag */
	uint8_t start[16];      /* the counter, IV or nonce, which is public */
	uint8_t secret[96];
	uint8_t memory[2 * JOB_SLOT];
};

/* Chooses the `index`th task, an operation on one kernel. Returns false past the last. */
bool job_select(struct job *job, uint32_t index);

/* Chooses the operation that `job` names, on this machine's default kernel. */
bool job_select_default(const struct job *job);

/* These two do the chosen task. They are apart so that keys and data can be measured apart. */
void job_set_up(struct job *job);
void job_run(struct job *job);
