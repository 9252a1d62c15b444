/* Measures mouth-to-ear delay with a real call.
 *
 * The probe takes the place of one end's microphone, and what that microphone picks up is kept,
 * sample for sample beside it. The way back is a second end in this process, whose speaker is wired
 * to that microphone in memory, by a cable or through the room; or else a mirror and our own
 * speaker, which is the way twice. */
#pragma once

#include "engine/latency/stages.h"
#include "engine/line.h"

struct sv_latency_plan {
	struct sv_line_config line;        /* of the probing end */
	const struct sv_addresses *mirror; /* or NULL */
	const char *capture, *playback;
	sv_time duration;
};

struct sv_latency_result {
	bool was_cut_off; /* the call ended, or never began: `ending` says why */
	struct sv_event ending;
	struct sv_terms terms;
	size_t bursts_sent, bursts_found;
	double *delays_ms; /* one way, sorted; for the caller to free */
	struct sv_spread mouth_to_ear;
	struct sv_stage_report parts;
};

/* Takes a zeroed result. A probe that does not come back is a result, not a failure. */
SV_MUST_USE bool sv_latency_measure(const struct sv_latency_plan *plan,
                                    struct sv_latency_result *result, struct sv_error *err);
