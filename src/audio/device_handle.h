/* A named device that may come and go. The audio thread uses its stream; when that fails, the
 * thread that maintains the handle closes it and opens another. They meet only at atomics. */
#pragma once

#include <stdatomic.h>

#include "audio/device.h"
#include "audio/stream.h"
#include "base/thread.h"

#define SV_DEVICE_NAME_MAX 4095

struct sv_device_handle {
	char name[SV_DEVICE_NAME_MAX + 1];
	struct sv_device_config config; /* with that name */
	snd_pcm_stream_t direction;

	/* The audio thread's. */
	struct sv_stream *stream; /* NULL while there is none */
	sv_time adopted_at, worked_at;
	sv_time first_recent_xrun;
	unsigned recent_xruns;

	/* Between the threads. */
	_Atomic(struct sv_stream *) fresh, failed;
	atomic_bool is_lost, has_worked;
	atomic_uint xruns, latency_us, period;

	/* The maintaining thread's. */
	struct sv_device_status status;
	bool needs_opening;
	struct sv_task *opening; /* an attempt that has not returned */
	sv_time next_attempt;
};

/* `handle` starts zeroed. Close it whatever the result. */
SV_MUST_USE bool sv_device_handle_open(struct sv_device_handle *handle,
                                       const struct sv_device_config *config,
                                       snd_pcm_stream_t direction, struct sv_error *err);
void sv_device_handle_close(struct sv_device_handle *handle);
enum sv_device_news sv_device_handle_maintain(struct sv_device_handle *handle);
struct sv_device_status sv_device_handle_status(const struct sv_device_handle *handle);

/* The rest is for the audio thread. */

/* Takes up a newly opened stream, if one is waiting. The caller must start it. */
bool sv_device_handle_adopt(struct sv_device_handle *handle, sv_time now);

/* The stream has moved some sound. Returns whether a lost device is thereby back. */
bool sv_device_handle_worked(struct sv_device_handle *handle, sv_time now);

/* The stream has not: it gave `error`, or with 0 just did nothing. Gives it up if the error is
 * final or it has been idle for too long, or if its period is too short to run without xruns. */
void sv_device_handle_faltered(struct sv_device_handle *handle, long error, sv_time now);

/* Gives the stream up, without news, for one with twice the period. False if it is too long
 * already. */
bool sv_device_handle_lengthen_period(struct sv_device_handle *handle);

/* The thread itself was away for this long, which is not to be held against the stream. */
void sv_device_handle_excuse(struct sv_device_handle *handle, sv_time absence);
