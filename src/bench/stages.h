/* The stages of optimisation in the first source paper (see docs/benchmarks.md), and what
 * they do to its hot functions. */
#pragma once

#include "base/error.h"

enum sv_stage {
	SV_STAGE_PLAIN,     /* the reference kernels */
	SV_STAGE_OPTIMISED, /* the portable ones, but the 1 KB table for AES-128, as in the paper */
	SV_STAGE_HARDWARE,  /* this processor's defaults */
	SV_STAGE_ENGINE,    /* OpenSSL, where it hands the cipher to a hardware engine */
	SV_STAGES,
	SV_OWN_STAGES = SV_STAGE_ENGINE,
};

/* How many of the stages there are here for a suite. */
size_t sv_stage_count(const char *suite);

const char *sv_stage_name(enum sv_stage stage);

/* Makes every family use the stage's kernel. AES-128's table is left to the caller. */
void sv_stage_select(enum sv_stage stage);

#define SV_HOT_FUNCTIONS 5

struct sv_hot_function {
	const char *operation, *title;
	size_t bytes;
	double ns[SV_OWN_STAGES];
};

/* The name of the operation that is hot function `index`. */
const char *sv_hot_function_name(size_t index);

SV_MUST_USE bool sv_time_hot_function(struct sv_hot_function *hot, size_t index,
                                      struct sv_error *err);
