/* A named device that may come and go. The audio thread uses its stream; when that fails, the
 * thread that maintains the slot closes it and opens another. They meet only at atomics. */
#pragma once

#include <stdatomic.h>

#include "audio/device.h"
#include "audio/stream.h"

struct sv_device_handle {
	char *name;
	snd_pcm_stream_t direction;

	/* The audio thread's. */
	struct sv_stream *stream; /* NULL while there is none */
	sv_time adopted_at, worked_at;

	/* Between the threads. */
	_Atomic(struct sv_stream *) fresh, failed;
	atomic_bool is_lost, has_worked;
	atomic_uint xruns, latency_us, period_doublings;

	/* The maintaining thread's. */
	struct sv_device_status status;
	bool needs_opening;
	sv_time next_attempt;
};

/* `slot` starts zeroed. Close it whatever the result. */
SV_MUST_USE bool sv_device_handle_open(struct sv_device_handle *slot, const char *name,
                                       snd_pcm_stream_t direction, struct sv_error *err);
void sv_device_handle_close(struct sv_device_handle *slot);
enum sv_device_news sv_device_handle_maintain(struct sv_device_handle *slot);
struct sv_device_status sv_device_handle_status(const struct sv_device_handle *slot);

/* The rest is for the audio thread. */

/* Takes up a newly opened stream, if one is waiting. The caller must start it. */
bool sv_device_handle_adopt(struct sv_device_handle *slot, sv_time now);

/* The stream has moved some sound. */
void sv_device_handle_worked(struct sv_device_handle *slot, sv_time now);

/* The stream has not: it gave `error`, or with 0 just did nothing. Gives it up if the error is
 * final or it has been idle for too long. */
void sv_device_handle_faltered(struct sv_device_handle *slot, long error, sv_time now);

/* Gives the stream up, without news, for one with twice the period. False if it is too long
 * already. */
bool sv_device_handle_lengthen_period(struct sv_device_handle *slot);

/* The thread itself was away for this long, which is not to be held against the stream. */
void sv_device_handle_excuse(struct sv_device_handle *slot, sv_time absence);
