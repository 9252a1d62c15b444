/* Every operation that is checked and timed on each kernel of its family. */
#pragma once

#include "bench/job.h"

enum {
	SV_PACKET_BYTES = 92, /* 90 of Opus and 2 of control */
	SV_BULK_BYTES = 65536,
	SV_KERNELS_MAX = 16,
};

/* The sizes and granule of an operation that takes any multiple of `step` bytes. */
#define SV_ANY_LENGTH(step)                                                                        \
	.sizes = { (size_t)(SV_PACKET_BYTES + (step)-1) / (step) * (step),                         \
		   (size_t)SV_BULK_BYTES / (step) * (step) },                                      \
	.granule = (step)

/* Each ends in a row without a name. */
extern const struct sv_operation sv_gcm_operations[], sv_aes_operations[], sv_sha256_operations[],
	sv_speedy_operations[], sv_rsa_operations[], sv_mlkem_operations[], sv_ntru_operations[],
	sv_x25519_operations[];

/* All of those in turn; NULL past the last. */
const struct sv_operation *sv_operation_at(size_t index);

/* NULL if there is none. */
const struct sv_operation *sv_operation_named(const char *name);

/* NULL unless the operation can be run here on a kernel of that name. */
const struct sv_kernel *sv_operation_kernel(const struct sv_operation *operation, const char *name);

/* What the others are compared with: OpenSSL, or else the reference, or else the only kernel. */
const struct sv_kernel *sv_operation_baseline(const struct sv_operation *operation);

/* Lists the kernels that run here, best first, and returns their number. With `only`, lists the
 * baseline and the one that --impl would select by that name. */
size_t sv_operation_kernels(const struct sv_operation *operation, const char *only,
                            const struct sv_kernel *kernels[static SV_KERNELS_MAX]);
