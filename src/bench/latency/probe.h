/* The sound that `svoice latency` sends, and finding it again. No I/O.
 *
 * It is bursts of noise in the speech band, spaced like syllables so that codec and jitter buffer
 * treat it as speech. No stretch of it resembles another, so a long delay is never mistaken for a
 * short one. Each burst that is found gives one reading. */
#pragma once

#include "base/sound.h"

struct sv_burst {
	size_t start, len;
};

struct sv_probe {
	float *sound;
	size_t len;
	struct sv_burst *bursts;
	size_t burst_count;
};

/* False if memory is short. Free it whatever the result. */
SV_MUST_USE bool sv_probe_make(struct sv_probe *probe, size_t len, uint64_t seed);
void sv_probe_free(struct sv_probe *probe);

struct sv_probe_search {
	const float *heard; /* begins when the probe did */
	size_t len;         /* at least the probe's; the excess is the longest delay looked for */
	size_t first_burst;
	/* False for a vocoder, which keeps only the loudness contour: readings are then good to a
	 * few milliseconds, not to a tenth of one. */
	bool keeps_waveform;
};

/* Writes a delay for each burst that is found and counts them. False if memory is short. */
SV_MUST_USE bool sv_probe_find(const struct sv_probe *probe, const struct sv_probe_search *search,
                               double *delays_ms, size_t *count);
