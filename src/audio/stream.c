#include "audio/stream.h"

#include <math.h>
#include <stdlib.h>

#include "audio/converter.h"
#include "audio/negotiate.h"
#include "audio/samples.h"
#include "base/thread.h"

#define CHUNK SV_CONVERTER_INPUT_MAX /* of the device's frames, converted at a time */
#define SILENCE_STEP 240
#define POLL_FDS_MAX 8

/* A look that takes longer than this was interrupted. */
#define SHARP (200 * SV_US)

struct sv_stream {
	snd_pcm_t *handle;
	bool is_capture, has_clock;
	struct sv_stream_format format;
	int64_t transferred; /* in the device's frames */
	unsigned channels;   /* ours, not the device's */
	struct sv_converter *converter;
	sv_time converter_delay;
	size_t size;
	uint8_t *bytes; /* follows `interleaved` */
	float interleaved[];
};

static double to_samples(const struct sv_stream *stream, int64_t frames)
{
	return (double)frames * SV_SAMPLE_RATE / stream->format.rate;
}

static sv_time to_time(const struct sv_stream *stream, int64_t frames)
{
	return frames * SV_SECOND / stream->format.rate;
}

static bool set_up_converter(struct sv_stream *stream, const struct sv_device_config *config,
                             struct sv_error *err)
{
	const struct sv_stream_format *format = &stream->format;
	struct sv_conversion conversion = { SV_SAMPLE_RATE, format->rate, config->channels,
		                            format->channels, .quality = SV_RESAMPLE_VOICE };

	if (stream->is_capture)
		conversion = (struct sv_conversion){ format->rate,
			                             SV_SAMPLE_RATE,
			                             format->channels,
			                             config->channels,
			                             config->channel,
			                             .removes_offset = !config->is_music,
			                             .quality = SV_RESAMPLE_VOICE };
	stream->converter = sv_converter_new(&conversion, err);
	if (stream->converter)
		stream->converter_delay = (sv_time)sv_converter_delay(stream->converter) *
		                          SV_SECOND / conversion.to_rate;
	return stream->converter;
}

struct sv_stream *sv_stream_open(const struct sv_device_config *config, snd_pcm_stream_t direction,
                                 size_t period, struct sv_error *err)
{
	struct sv_stream_format format;
	snd_pcm_t *handle = sv_negotiate(config, direction, period, &format, err);

	if (!handle)
		return NULL;

	size_t samples = (size_t)CHUNK * format.channels;
	size_t size = sizeof(struct sv_stream) + samples * (sizeof(float) + SV_SAMPLE_BYTES_MAX);
	struct sv_stream *stream = calloc(1, size);

	if (!stream) {
		snd_pcm_close(handle);
		(void)sv_fail_memory(err);
		return NULL;
	}
	stream->handle = handle;
	stream->is_capture = direction == SND_PCM_STREAM_CAPTURE;
	stream->has_clock = true;
	stream->format = format;
	stream->size = size;
	stream->bytes = (uint8_t *)(stream->interleaved + samples);
	stream->channels = config->channels;
	if (set_up_converter(stream, config, err))
		return stream;
	sv_stream_close(stream);
	return NULL;
}

void sv_stream_close(struct sv_stream *stream)
{
	if (!stream)
		return;
	snd_pcm_close(stream->handle);
	sv_converter_free(stream->converter);
	sv_wipe(stream, stream->size);
	free(stream);
}

struct sv_stream_format sv_stream_format(const struct sv_stream *stream)
{
	return stream->format;
}

sv_time sv_stream_period(const struct sv_stream *stream)
{
	return to_time(stream, (int64_t)stream->format.period);
}

bool sv_stream_has_clock(const struct sv_stream *stream)
{
	return stream->has_clock;
}

double sv_stream_transferred(const struct sv_stream *stream)
{
	return to_samples(stream, stream->transferred);
}

bool sv_stream_is_xrun(long error)
{
	return error == -EPIPE || error == -ESTRPIPE;
}

/* The stream must not start on the first piece: PulseAudio would take all that it is to hold at
 * once, and find too little. */
static int write_silence(struct sv_stream *stream, size_t count)
{
	static const float silence[SILENCE_STEP * SV_CHANNELS_MAX];
	int rc = sv_negotiate_start(stream->handle, stream->format.buffer);

	for (size_t done = 0; done < count && rc == 0; done += SILENCE_STEP)
		rc = sv_stream_write(stream, silence, SV_MIN(count - done, SILENCE_STEP));
	return rc < 0 ? rc : sv_negotiate_start(stream->handle, stream->format.period);
}

/* No real device has filled or emptied its whole buffer in the moment after starting. */
static bool is_bottomless(struct sv_stream *stream, sv_time started)
{
	snd_pcm_sframes_t available = snd_pcm_avail(stream->handle);
	int64_t moved = stream->is_capture ? available : stream->transferred;
	snd_pcm_type_t type = snd_pcm_type(stream->handle);

	return type != SND_PCM_TYPE_IOPLUG &&
	       available == (snd_pcm_sframes_t)stream->format.buffer &&
	       sv_now() - started < to_time(stream, moved) / 2;
}

int sv_stream_start(struct sv_stream *stream, size_t silence)
{
	int rc = 0;

	if (snd_pcm_state(stream->handle) != SND_PCM_STATE_PREPARED || stream->transferred > 0) {
		(void)snd_pcm_drop(stream->handle);
		rc = snd_pcm_prepare(stream->handle);
	}
	stream->transferred = 0;
	sv_converter_reset(stream->converter);

	sv_time started = sv_now();

	if (rc == 0 && silence > 0)
		rc = write_silence(stream, silence);
	if (rc == 0 && snd_pcm_state(stream->handle) == SND_PCM_STATE_PREPARED)
		rc = snd_pcm_start(stream->handle);
	if (rc == 0 && is_bottomless(stream, started))
		stream->has_clock = false;
	return rc;
}

/* Plugins may go on answering after an xrun or unplugging, and tell only by their state. */
static int state_error(const struct sv_stream *stream)
{
	switch (snd_pcm_state(stream->handle)) {
	case SND_PCM_STATE_RUNNING:
		return 0;
	case SND_PCM_STATE_DISCONNECTED:
		return -ENODEV;
	default:
		return -EPIPE;
	}
}

int sv_stream_look(struct sv_stream *stream, struct sv_stream_look *look)
{
	snd_pcm_sframes_t buffer = (snd_pcm_sframes_t)stream->format.buffer, delay;
	sv_time before = sv_now();
	snd_pcm_sframes_t available = snd_pcm_avail(stream->handle);

	look->instant = sv_now();
	look->is_sharp = look->instant - before < SHARP;

	int rc = state_error(stream);

	if (rc < 0 || available < 0)
		return rc == -ENODEV || available >= 0 ? rc : (int)available;
	if (available > buffer)
		return -EPIPE;

	snd_pcm_sframes_t queued = stream->is_capture ? available : buffer - available;

	if (snd_pcm_delay(stream->handle, &delay) < 0)
		delay = queued;
	look->is_interpolated = delay != queued;
	look->queued = to_samples(stream, queued);
	look->position =
		to_samples(stream, stream->transferred + (stream->is_capture ? queued : -queued));
	look->beyond = to_time(stream, SV_CLAMP(delay - queued, -buffer, 4 * buffer)) +
	               stream->converter_delay;
	return 0;
}

long sv_stream_read(struct sv_stream *stream, float *samples, size_t count)
{
	size_t done = 0;

	while (done < count) {
		size_t wanted = ((count - done) * stream->format.rate + SV_SAMPLE_RATE - 1) /
		                SV_SAMPLE_RATE;
		snd_pcm_sframes_t got =
			snd_pcm_readi(stream->handle, stream->bytes, SV_MIN(wanted, CHUNK));

		if (got == 0 || got == -EAGAIN || got == -EINTR)
			break;
		if (got < 0)
			return got;

		size_t frames = (size_t)got;

		stream->transferred += got;
		sv_samples_decode(stream->format.sample, stream->bytes, stream->interleaved,
		                  frames * stream->format.channels);
		sv_converter_put(stream->converter, stream->interleaved, frames);
		done += sv_converter_get(stream->converter, samples + done * stream->channels,
		                         count + SV_STREAM_READ_EXCESS - done);
		if (frames < SV_MIN(wanted, CHUNK))
			break;
	}
	return (long)done;
}

static int write_converted(struct sv_stream *stream)
{
	for (size_t frames;
	     (frames = sv_converter_get(stream->converter, stream->interleaved, CHUNK));) {
		sv_samples_encode(stream->format.sample, stream->interleaved,
		                  frames * stream->format.channels, stream->bytes);

		snd_pcm_sframes_t put = snd_pcm_writei(stream->handle, stream->bytes, frames);

		if (put < 0 && put != -EAGAIN && put != -EINTR)
			return (int)put;
		stream->transferred += SV_MAX(put, 0);
	}
	return 0;
}

int sv_stream_write(struct sv_stream *stream, const float *samples, size_t count)
{
	int rc = 0;

	for (size_t done = 0; done < count && rc == 0; done += CHUNK) {
		sv_converter_put(stream->converter, samples + done * stream->channels,
		                 SV_MIN(count - done, CHUNK));
		rc = write_converted(stream);
	}
	return rc;
}

void sv_stream_await(struct sv_stream *stream, sv_time deadline)
{
	struct pollfd fds[POLL_FDS_MAX];
	int count = snd_pcm_poll_descriptors(stream->handle, fds, POLL_FDS_MAX);
	unsigned short events;

	sv_poll_until(fds, (size_t)SV_MAX(count, 0), deadline);
	/* Plugins clear their descriptors when asked what the events mean. */
	if (count > 0)
		(void)snd_pcm_poll_descriptors_revents(stream->handle, fds, (unsigned)count,
		                                       &events);
}
