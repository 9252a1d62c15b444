#include "audio/device_handle.h"

#include <string.h>

#include "audio/negotiate.h"

/* Sound servers can take two seconds to wake a device. */
#define IDLE_MAX (2500 * SV_MS)

/* A device is back once it has worked this long, not when it merely opens. */
#define PROBATION (400 * SV_MS)

/* PipeWire without its session manager never finishes opening. */
#define OPENING_MAX (5 * SV_SECOND)

#define ATTEMPT_INTERVAL (200 * SV_MS)

/* In samples. Each divides its frames, so that a frame ends with a period. That for voice is just
 * over the 128 that PipeWire rounds it down to. */
#define VOICE_PERIOD 135
#define MUSIC_PERIOD 60
#define PERIOD_MAX (16 * VOICE_PERIOD)

/* The margin has had its chance: with this many xruns in a spell, a music period is to blame. */
#define XRUNS_TOLERATED 4
#define XRUN_SPELL (10 * SV_SECOND)
#define BLAMELESS_PERIOD (4 * MUSIC_PERIOD)

struct attempt {
	struct sv_device_config config;
	char name[SV_DEVICE_NAME_MAX + 1];
	snd_pcm_stream_t direction;
	size_t period;
	struct sv_stream *stream;
	struct sv_error error;
};

static void run_attempt(void *argument)
{
	struct attempt *attempt = argument;

	attempt->config.name = attempt->name;
	attempt->stream = sv_stream_open(&attempt->config, attempt->direction, attempt->period,
	                                 &attempt->error);
}

static void release_attempt(void *argument)
{
	sv_stream_close(((struct attempt *)argument)->stream);
}

/* An attempt that hangs is waited for once, and no other is made until it has returned. */
static struct sv_stream *open_stream(struct sv_device_handle *handle, struct sv_error *err)
{
	struct attempt fresh = { handle->config, .direction = handle->direction,
		                 .period = atomic_load(&handle->period) };
	sv_time patience = handle->opening ? 0 : OPENING_MAX;

	memcpy(fresh.name, handle->name, sizeof fresh.name);
	if (!handle->opening &&
	    !(handle->opening =
	              sv_task_new("open", run_attempt, release_attempt, &fresh, sizeof fresh, err)))
		return NULL;

	struct attempt *attempt = sv_task_wait(handle->opening, patience);

	if (!attempt) {
		sv_negotiate_explain(-ETIMEDOUT, handle->name, handle->direction, err);
		return NULL;
	}

	struct sv_stream *stream = attempt->stream;

	if (!stream)
		*err = attempt->error;
	attempt->stream = NULL;
	sv_task_free(handle->opening);
	handle->opening = NULL;
	return stream;
}

static bool offer_stream(struct sv_device_handle *handle, struct sv_error *err)
{
	struct sv_stream *stream = open_stream(handle, err);

	if (!stream)
		return false;

	struct sv_stream_format format = sv_stream_format(stream);

	handle->status.rate = format.rate;
	handle->status.channels = format.channels;
	handle->status.format = snd_pcm_format_name(format.sample);
	handle->status.period = sv_stream_period(stream);
	atomic_store(&handle->fresh, stream);
	return true;
}

bool sv_device_handle_open(struct sv_device_handle *handle, const struct sv_device_config *config,
                           snd_pcm_stream_t direction, struct sv_error *err)
{
	handle->status = (struct sv_device_status){
		.rate = SV_SAMPLE_RATE,
		.channels = config->channels,
		.format = snd_pcm_format_name(SND_PCM_FORMAT_FLOAT),
	};
	handle->direction = direction;
	handle->config = *config;
	handle->config.name = handle->name;
	atomic_store(&handle->period, config->is_music ? MUSIC_PERIOD : VOICE_PERIOD);
	if (strlen(config->name) > SV_DEVICE_NAME_MAX)
		return sv_fail(err, SV_EXIT_AUDIO, "give it a shorter one in ~/.asoundrc",
		               "a device's name has at most %d bytes", SV_DEVICE_NAME_MAX);
	memcpy(handle->name, config->name, strlen(config->name));

	bool is_none = strcmp(config->name, SV_DEVICE_NONE) == 0;

	atomic_store(&handle->has_worked, is_none);
	return is_none || offer_stream(handle, err);
}

void sv_device_handle_close(struct sv_device_handle *handle)
{
	sv_stream_close(handle->stream);
	sv_stream_close(atomic_load(&handle->fresh));
	sv_stream_close(atomic_load(&handle->failed));
	sv_task_free(handle->opening);
}

enum sv_device_news sv_device_handle_maintain(struct sv_device_handle *handle)
{
	struct sv_stream *failed = atomic_exchange(&handle->failed, NULL);
	struct sv_error ignored;

	if (failed) {
		sv_stream_close(failed);
		handle->needs_opening = true;
	}
	if (handle->needs_opening && sv_now() >= handle->next_attempt) {
		handle->needs_opening = !offer_stream(handle, &ignored);
		handle->next_attempt = sv_now() + ATTEMPT_INTERVAL;
		if (handle->needs_opening)
			atomic_store(&handle->is_lost, true);
	}

	bool is_lost = atomic_load(&handle->is_lost);

	if (is_lost == handle->status.is_lost)
		return SV_DEVICE_NO_NEWS;
	handle->status.is_lost = is_lost;
	return is_lost ? SV_DEVICE_LOST : SV_DEVICE_BACK;
}

struct sv_device_status sv_device_handle_status(const struct sv_device_handle *handle)
{
	struct sv_device_status status = handle->status;

	status.has_worked = atomic_load(&handle->has_worked);
	status.xruns = atomic_load(&handle->xruns);
	status.latency = atomic_load(&handle->latency_us) * SV_US;
	return status;
}

bool sv_device_handle_adopt(struct sv_device_handle *handle, sv_time now)
{
	if (handle->stream)
		return false;
	handle->stream = atomic_exchange(&handle->fresh, NULL);
	handle->adopted_at = handle->worked_at = now;
	return handle->stream;
}

bool sv_device_handle_worked(struct sv_device_handle *handle, sv_time now)
{
	if (now - handle->worked_at > PROBATION)
		handle->adopted_at = now;
	handle->worked_at = now;
	atomic_store(&handle->has_worked, true);
	return now - handle->adopted_at > PROBATION && atomic_exchange(&handle->is_lost, false);
}

static void count_xrun(struct sv_device_handle *handle, sv_time now)
{
	atomic_fetch_add(&handle->xruns, 1);
	if (now - handle->first_recent_xrun > XRUN_SPELL) {
		handle->first_recent_xrun = now;
		handle->recent_xruns = 0;
	}
	if (++handle->recent_xruns > XRUNS_TOLERATED && handle->config.is_music &&
	    atomic_load(&handle->period) < BLAMELESS_PERIOD) {
		handle->recent_xruns = 0;
		(void)sv_device_handle_lengthen_period(handle);
	}
}

void sv_device_handle_faltered(struct sv_device_handle *handle, long error, sv_time now)
{
	if (sv_stream_is_xrun(error))
		count_xrun(handle, now);
	if (!handle->stream ||
	    ((error == 0 || sv_stream_is_xrun(error)) && now - handle->worked_at < IDLE_MAX))
		return;
	atomic_store(&handle->is_lost, true);
	atomic_store(&handle->failed, handle->stream);
	handle->stream = NULL;
}

bool sv_device_handle_lengthen_period(struct sv_device_handle *handle)
{
	unsigned period = 2 * atomic_load(&handle->period);

	if (period > PERIOD_MAX)
		return false;
	atomic_store(&handle->period, period);
	atomic_store(&handle->failed, handle->stream);
	handle->stream = NULL;
	return true;
}

void sv_device_handle_excuse(struct sv_device_handle *handle, sv_time absence)
{
	handle->worked_at += absence;
	handle->adopted_at += absence;
}
