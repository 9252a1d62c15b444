/* The trained vector quantisers. They give stored frames their meaning, so they never change. */
#pragma once

#include "frame/melp/bits.h"
#include "frame/melp/model.h"

enum {
	SV_MELP_FIRST_STAGE_SIZE = 128,
	SV_MELP_LATER_STAGE_SIZE = 64,
	SV_MELP_LSF_ROWS =
		SV_MELP_FIRST_STAGE_SIZE + (SV_MELP_STAGES - 1) * SV_MELP_LATER_STAGE_SIZE,
	SV_MELP_MAGNITUDE_ROWS = 256,
	SV_MELP_MAGNITUDE_ONE = 100,
};

struct sv_melp_codebooks {
	/* In hertz, stage after stage. An envelope is the sum of one row from each. */
	int16_t lsf[SV_MELP_LSF_ROWS][SV_MELP_ORDER];
	/* Factors on loudness, in units of 1 / SV_MELP_MAGNITUDE_ONE. */
	int16_t magnitudes[SV_MELP_MAGNITUDE_ROWS][SV_MELP_MAGNITUDES];
};

extern const struct sv_melp_codebooks sv_melp_codebooks;

/* A stage's first row. Stage SV_MELP_STAGES begins where the last one ends. */
static inline int sv_melp_stage_start(int stage)
{
	return stage ? SV_MELP_FIRST_STAGE_SIZE + (stage - 1) * SV_MELP_LATER_STAGE_SIZE : 0;
}
