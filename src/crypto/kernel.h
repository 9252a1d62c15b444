/* A kernel is one implementation of a primitive. Each primitive (a family) has a NULL-terminated
 * table of them, best first, which selection, the tests and the benchmark all walk. A family's own
 * kernel type starts with a `struct sv_kernel`, so a row can be cast to it. Freestanding. */
#pragma once

#include "base/base.h"

enum sv_cpu_feature {
	SV_CPU_AESNI = 1 << 0, /* with PCLMULQDQ and SSE4.1 */
	SV_CPU_AVX2 = 1 << 1,  /* with BMI1 and BMI2 */
	SV_CPU_VAES = 1 << 2,  /* with VPCLMULQDQ */
	SV_CPU_SHANI = 1 << 3,
	SV_CPU_ADX = 1 << 4,    /* with MULX */
	SV_CPU_AVX512 = 1 << 5, /* F, BW, DQ and VL */
	SV_CPU_IFMA = 1 << 6,
	SV_CPU_NEON = 1 << 7,
	SV_CPU_ARM_AES = 1 << 8, /* with PMULL */
	SV_CPU_ARM_SHA2 = 1 << 9,
};

struct sv_kernel {
	const char *name;   /* what --impl takes */
	unsigned needs;     /* sv_cpu_feature bits */
	bool constant_time; /* no secret steers a branch or an index */
	bool by_name_only;  /* references, peers and studies */
};

/* The sv_cpu_feature bits that both this processor and the operating system support. */
unsigned sv_cpu_features(void);

bool sv_kernel_runs_here(const struct sv_kernel *kernel);

/* The first constant-time row that runs here and is not `by_name_only`. Every table has one. */
const struct sv_kernel *sv_kernel_default(const struct sv_kernel *const *table);

/* The row named by sv_kernel_prefer(), if the table has one that runs here; else the default. */
const struct sv_kernel *sv_kernel_select(const struct sv_kernel *const *table);

/* Keeps `name`, which may be NULL. Call it before keys are set up and threads are started. */
void sv_kernel_prefer(const char *name);
