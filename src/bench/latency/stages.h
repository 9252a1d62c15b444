/* Where a packet's time goes, from the timing hooks of the audio threads. */
#pragma once

#include "engine/hooks.h"
#include "frame/format.h"

enum sv_latency_stage {
	SV_LATENCY_CAPTURE,
	SV_LATENCY_FRAMING, /* waiting for the packet's sound, and the codec's look-ahead */
	SV_LATENCY_ENCODE,
	SV_LATENCY_SEAL,
	SV_LATENCY_PACING, /* held, so that timing says nothing about the speech */
	SV_LATENCY_NETWORK,
	SV_LATENCY_OPEN,
	SV_LATENCY_BUFFER,
	SV_LATENCY_DECODE,
	SV_LATENCY_PLAYBACK,
	SV_LATENCY_STAGES,
};

extern const char *const sv_latency_stage_names[SV_LATENCY_STAGES];

/* In milliseconds; NAN without readings. */
struct sv_spread {
	double median, p99, max;
};

/* Sorts the readings. */
struct sv_spread sv_spread_of(double *readings_ms, size_t count);

/* By counter; a packet that was never sent or played is all zero. */
struct sv_stage_log {
	struct sv_sent_times *sent;
	struct sv_played_times *played;
	size_t capacity;
};

/* False if memory is short. Free it whatever the result. */
SV_MUST_USE bool sv_stage_log_init(struct sv_stage_log *log, size_t packets);
void sv_stage_log_free(struct sv_stage_log *log);

struct sv_timing_hooks sv_stage_log_hooks(struct sv_stage_log *log);

struct sv_stage_report {
	struct sv_spread stages[SV_LATENCY_STAGES];
	struct sv_spread processing; /* encode, seal, open and decode together */
};

/* Once the audio threads have ended, for counters from `first` to before `end`. False if memory is
 * short. The network's part means something only if the packets played are the packets sent. */
SV_MUST_USE bool sv_stage_log_report(const struct sv_stage_log *log,
                                     const struct sv_voice_format *format, size_t first, size_t end,
                                     struct sv_stage_report *report);
