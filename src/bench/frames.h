/* The first source paper's measure: the time to compress and encrypt one 22.5 ms frame. It runs
 * the codec and the packet code that a call does. */
#pragma once

#include "bench/stages.h"
#include "crypto/suite.h"
#include "frame/format.h"

struct sv_frame_timing {
	struct sv_voice_format format;
	const struct sv_suite *suite;
	size_t wire_bytes; /* the datagram, without IP and UDP */
	size_t stage_count;
	struct {
		double ns, p99_ns;       /* compressing and sealing: the median, and the tail */
		double seal_ns, open_ns; /* medians */
		double share;            /* of a frame's time: compressing, sealing and opening */
	} stages[SV_STAGES];
};

/* Uses the codec's default rate. */
SV_MUST_USE bool sv_time_frames(struct sv_frame_timing *timing, enum sv_codec codec,
                                const struct sv_suite *suite, struct sv_error *err);
