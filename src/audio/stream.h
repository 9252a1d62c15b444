/* One open ALSA stream, seen as its configuration asks. It never blocks, and only opening
 * allocates. A negative result is ALSA's error code. */
#pragma once

#include <alsa/asoundlib.h>

#include "audio/device.h"
#include "base/error.h"
#include "base/sound.h"

/* Converting rates can yield a few more samples than were asked for. */
#define SV_STREAM_READ_EXCESS 64

struct sv_stream_format {
	unsigned rate, channels;
	snd_pcm_format_t sample;
	snd_pcm_uframes_t period, buffer;
};

/* Where a stream has got to. Positions are in samples since the start. */
struct sv_stream_look {
	sv_time instant;
	bool is_sharp;   /* false if the thread was held up, so that `instant` is vague */
	double position; /* up to which the device has delivered or taken sound */
	double queued;   /* delivered but not read, or written but not taken */
	/* The further delay to the air: converters, a sound server, our resampler. */
	sv_time beyond;
	bool is_interpolated; /* `beyond` also makes up for a `position` that is out of date */
};

struct sv_stream;

/* `period` is the one to ask for, in samples. NULL on failure. */
SV_MUST_USE struct sv_stream *sv_stream_open(const struct sv_device_config *config,
                                             snd_pcm_stream_t direction, size_t period,
                                             struct sv_error *err);
void sv_stream_close(struct sv_stream *stream); /* takes NULL */

struct sv_stream_format sv_stream_format(const struct sv_stream *stream);
sv_time sv_stream_period(const struct sv_stream *stream);

/* False for ALSA's null and file devices, which take and give any amount at once. */
bool sv_stream_has_clock(const struct sv_stream *stream);

/* Starts, or starts again after an xrun, from position 0. A speaker begins with `silence`. */
SV_MUST_USE int sv_stream_start(struct sv_stream *stream, size_t silence);

SV_MUST_USE int sv_stream_look(struct sv_stream *stream, struct sv_stream_look *look);

/* Reads about `count` samples, or fewer if no more are there, and returns how many. */
SV_MUST_USE long sv_stream_read(struct sv_stream *stream, float *samples, size_t count);

/* Returns 0, having dropped what did not fit. */
SV_MUST_USE int sv_stream_write(struct sv_stream *stream, const float *samples, size_t count);

/* The position up to which sound has been read or written. */
double sv_stream_transferred(const struct sv_stream *stream);

/* The one call that blocks: until a microphone has news, or `deadline`. */
void sv_stream_await(struct sv_stream *stream, sv_time deadline);

/* Whether starting again may cure this error. */
bool sv_stream_is_xrun(long error);
