/* Measures mouth-to-ear delay with a real call.
 *
 * The probe takes the place of one end's microphone, and what that microphone picks up is kept,
 * sample for sample beside it. The way back is a second end in this process, whose speaker is wired
 * to that microphone in memory, by a cable or through the room; or else a mirror and our own
 * speaker, which is the way twice. */
#pragma once

#include "bench/latency/stages.h"
#include <svoice.h>

struct sv_latency_plan {
	struct svoice_config config; /* of the probing end; its devices are named */
	const char *mirror;          /* whom to dial, or NULL */
	sv_time duration;
};

struct sv_latency_result {
	bool was_cut_off;        /* the call ended, or never began */
	struct sv_error ending;  /* why, unless its status is SV_EXIT_OK */
	struct svoice_peer peer; /* the far end, as it was at the answer */
	size_t bursts_sent, bursts_found;
	double *delays_ms; /* one way, sorted; for the caller to free */
	struct sv_spread mouth_to_ear;
	struct sv_stage_report parts;
};

/* Takes a zeroed result. A probe that does not come back is a result, not a failure. */
SV_MUST_USE bool sv_latency_measure(const struct sv_latency_plan *plan,
                                    struct sv_latency_result *result, struct sv_error *err);
