/* Other libraries, each used in the fastest way that it offers for one message at a time: keys are
 * set up beforehand, and a message sets only its IV. */
#pragma once

#include "bench/job.h"

enum task {
	GCM_SEAL,
	GCM_OPEN,
	CTR,
	CBC_ENCRYPT,
	CBC_DECRYPT,
	SHA256,
	HMAC_SHA256,
	TASKS
};

enum {
	AES_128_KEY = 16,
	GCM_KEY = 32,
	GCM_NONCE = 12,
	GCM_TAG = 16,
};

struct peer {
	const char *name; /* NULL ends a list */
	/* Replaces the state of one of our jobs by the library's. False if it cannot run here. */
	bool (*adopt)(struct sv_job *job, enum task task);
	void (*run[TASKS])(struct sv_job *job); /* NULL for what it does not do */
};

extern const struct peer ipsec_mb_peers[], gcrypt_peers[], nettle_peers[], bearssl_peers[];
