/* Keccak for kernels, which choose their own permutation and wipe the stack themselves. */
#pragma once

#include "crypto/keccak/keccak.h"

enum {
	SV_KECCAK_LANES = 25,
	SV_SHAKE128_RATE = 168,
};

/* Keccak-f[1600], on one state or on four whose lanes alternate. */
typedef void sv_keccak_permutation(uint64_t *state);

sv_keccak_permutation sv_keccak_portable, sv_keccak_bmi;
sv_keccak_permutation sv_keccak_four_avx2, sv_keccak_four_avx512; /* 32-byte aligned */

enum sv_keccak_function {
	SV_SHA3_256,
	SV_SHA3_512,
	SV_SHAKE128,
	SV_SHAKE256,
};

/* One hash to compute. */
struct sv_keccak_job {
	enum sv_keccak_function function;
	uint8_t *out;
	size_t out_len;
	const uint8_t *in;
	size_t in_len;
};

void sv_keccak_run(struct sv_keccak_job job, sv_keccak_permutation *permute);

/* Runs independent jobs four at a time. Each starts when a state comes free, so the longest should
 * be first. */
void sv_keccak_run_four(const struct sv_keccak_job *jobs, size_t count,
                        sv_keccak_permutation *permute_four);
