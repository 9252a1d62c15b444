/* Checks a kernel against its operation's baseline on this machine. */
#pragma once

#include "base/error.h"
#include "bench/job.h"

struct sv_finding {
	const struct sv_operation *operation;
	const struct sv_kernel *kernel, *baseline;
	unsigned cases; /* that were tried */
	bool agrees;
	size_t bytes; /* of the last case: the wrong one, if there was one */
};

/* Tries seeded keys and input, at lengths on both sides of every kernel's batch sizes. Fails only
 * if memory is short. */
SV_MUST_USE bool sv_verify(struct sv_finding *finding, const struct sv_operation *operation,
                           const struct sv_kernel *kernel, struct sv_error *err);

/* Fills in the error for a kernel that gave a wrong result, and returns false. */
bool sv_fail_wrong_result(struct sv_error *err, const char *operation, const char *kernel,
                          size_t bytes);
