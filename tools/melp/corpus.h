/* Turns a few studio voices into frames from many speakers, microphones and rooms. */
#pragma once

#include "base/error.h"
#include "frame/melp/analysis.h"
#include "frame/melp/bits.h"

struct example {
	struct sv_melp_analysis analysis;
	float weight;                 /* how much this frame's error counts */
	uint8_t path[SV_MELP_STAGES]; /* its rows in the LSF codebook so far */
};

/* Zeroed at first. The owner frees `examples`. */
struct corpus {
	struct example *examples;
	size_t count;
	struct sv_prng prng;
};

/* Adds `count` examples from random excerpts of a mono recording. Each is played
 * at a speed between `slowest` and `fastest` and through its own random filter. */
SV_MUST_USE bool corpus_add(struct corpus *corpus, const char *path, size_t count, double slowest,
                            double fastest, struct sv_error *err);
