#include "audio/negotiate.h"

#include <glob.h>

#include "audio/samples.h"
#include "base/priority.h"
#include "dsp/downmix.h"

/* The buffer is room, not delay: a microphone's is emptied, and a speaker's kept nearly empty. */
#define BUFFER_MS 250

/* A sound server runs all its clients at the shortest period that any asks for, and ours cannot
 * keep up with a short one as an ordinary thread. */
#define PERIOD_WITHOUT_PRIORITY 270

#define RATE_MIN 8000
#define RATE_MAX 384000

/* ALSA's own conversions resample crudely, and halve a voice that is on one channel of two. */
#define NO_CONVERSIONS                                                                             \
	(SND_PCM_NO_AUTO_RESAMPLE | SND_PCM_NO_AUTO_CHANNELS | SND_PCM_NO_AUTO_FORMAT)

bool sv_cards_are_denied(void)
{
	glob_t cards;
	bool is_denied = false;

	if (glob("/dev/snd/controlC*", 0, NULL, &cards) == 0)
		for (size_t i = 0; i < cards.gl_pathc; i++)
			is_denied |= access(cards.gl_pathv[i], R_OK) != 0 && errno == EACCES;
	globfree(&cards);
	return is_denied;
}

/* Only its dump tells which plugin is behind a name such as "default". */
static bool is_sound_server(snd_pcm_t *handle)
{
	snd_output_t *dump;
	char *text;

	if (snd_output_buffer_open(&dump) < 0)
		return false;
	snd_pcm_dump(handle, dump);

	size_t len = snd_output_buffer_string(dump, &text);
	bool is_server =
		len && (memmem(text, len, "PipeWire", 8) || memmem(text, len, "PulseAudio", 10));

	snd_output_close(dump);
	return is_server;
}

static int choose_sample(snd_pcm_t *handle, snd_pcm_hw_params_t *params, snd_pcm_format_t *sample)
{
	for (size_t i = 0; (*sample = sv_samples_format(i)) != SND_PCM_FORMAT_UNKNOWN; i++)
		if (snd_pcm_hw_params_test_format(handle, params, *sample) == 0)
			return snd_pcm_hw_params_set_format(handle, params, *sample);
	return -EINVAL;
}

static int choose_sound(snd_pcm_t *handle, snd_pcm_hw_params_t *params,
                        struct sv_stream_format *format)
{
	int rc = snd_pcm_hw_params_set_access(handle, params, SND_PCM_ACCESS_RW_INTERLEAVED);

	if (rc >= 0)
		rc = snd_pcm_hw_params_set_rate_near(handle, params, &format->rate, NULL);
	if (rc >= 0)
		rc = snd_pcm_hw_params_set_channels_near(handle, params, &format->channels);
	if (rc >= 0)
		rc = choose_sample(handle, params, &format->sample);
	if (format->rate < RATE_MIN || format->rate > RATE_MAX ||
	    format->channels > SV_DOWNMIX_CHANNELS_MAX)
		return -EINVAL;
	return rc;
}

static int choose_sizes(snd_pcm_t *handle, snd_pcm_hw_params_t *params,
                        struct sv_stream_format *format)
{
	/* A card with few periods must make them long, if the buffer is to hold two frames. */
	snd_pcm_uframes_t least = format->rate / 16;

	(void)snd_pcm_hw_params_set_buffer_size_min(handle, params, &least);
	format->period =
		(snd_pcm_uframes_t)((uint64_t)format->period * format->rate / SV_SAMPLE_RATE);

	int rc = snd_pcm_hw_params_set_period_size_near(handle, params, &format->period, NULL);

	if (rc < 0 || format->period == 0)
		return -EINVAL;
	format->buffer = format->period * (4 + format->rate * BUFFER_MS / 1000 / format->period);
	return snd_pcm_hw_params_set_buffer_size_near(handle, params, &format->buffer);
}

static int set_hardware(snd_pcm_t *handle, struct sv_stream_format *format)
{
	snd_pcm_hw_params_t *params;
	int rc = snd_pcm_hw_params_malloc(&params);

	if (rc < 0)
		return rc;
	rc = snd_pcm_hw_params_any(handle, params);
	if (rc >= 0)
		rc = choose_sound(handle, params, format);
	if (rc >= 0)
		rc = choose_sizes(handle, params, format);
	if (rc >= 0)
		rc = snd_pcm_hw_params(handle, params);
	snd_pcm_hw_params_free(params);
	return rc < 0 ? rc : snd_pcm_get_params(handle, &format->buffer, &format->period);
}

int sv_negotiate_start(snd_pcm_t *handle, snd_pcm_uframes_t threshold)
{
	snd_pcm_sw_params_t *params;

	snd_pcm_sw_params_alloca(&params); /* audio threads call this */

	int rc = snd_pcm_sw_params_current(handle, params);

	if (rc >= 0)
		rc = snd_pcm_sw_params_set_avail_min(handle, params, 1);
	if (rc >= 0)
		rc = snd_pcm_sw_params_set_start_threshold(handle, params, threshold);
	if (rc >= 0)
		rc = snd_pcm_sw_params(handle, params);
	return rc;
}

/* `format` is what to ask for, and becomes what was agreed. Returns an error from opening, or
 * -ENOTSUP if the device opens but no terms are agreed. */
static int open_with(snd_pcm_t **handle, const char *name, snd_pcm_stream_t direction, int mode,
                     struct sv_stream_format *format)
{
	int rc = snd_pcm_open(handle, name, direction, SND_PCM_NONBLOCK | mode);

	if (rc < 0)
		return rc;
	if (is_sound_server(*handle) && !sv_priority_is_available())
		format->period = SV_MAX(format->period, PERIOD_WITHOUT_PRIORITY);
	rc = set_hardware(*handle, format);
	if (rc >= 0)
		rc = sv_negotiate_start(*handle, format->period);
	if (rc >= 0)
		return 0;
	snd_pcm_close(*handle);
	return rc == -EINVAL ? -ENOTSUP : rc;
}

void sv_negotiate_explain(int rc, const char *name, snd_pcm_stream_t direction,
                          struct sv_error *err)
{
	bool is_capture = direction == SND_PCM_STREAM_CAPTURE;
	bool is_missing = rc == -ENOENT || rc == -ENODEV || rc == -ENXIO || rc == -EINVAL;
	const char *why = snd_strerror(rc), *first = "";

	if (rc == -EBUSY || rc == -EAGAIN) {
		why = "it is in use";
		first = "close the program that is using it, or ";
	} else if (rc == -EACCES || rc == -EPERM || (is_missing && sv_cards_are_denied())) {
		why = "you have no permission to use the sound cards";
		first = SV_JOIN_AUDIO_GROUP ", or ";
	} else if (is_missing) {
		why = "there is no such device";
		first = "plug it in, or ";
	} else if (rc == -ECONNREFUSED || rc == -EHOSTDOWN) {
		why = "its sound server is not running";
		first = "start PipeWire or PulseAudio, or ";
	} else if (rc == -ETIMEDOUT) {
		why = "it does not answer";
		first = "restart its sound server (PipeWire needs WirePlumber too), or ";
	} else if (rc == -ENOTSUP) {
		why = "it offers no usable format";
	}
	sv_error_set(err, SV_EXIT_AUDIO, "", "cannot %s \"%s\": %s",
	             is_capture ? "record from" : "play to", name, why);
	sv_error_advise(err, "%sname another with --%s: svoice devices lists them", first,
	                is_capture ? "capture" : "playback");
}

static int open_somehow(snd_pcm_t **handle, const char *name, snd_pcm_stream_t direction,
                        struct sv_stream_format *format)
{
	const struct sv_stream_format wanted = *format;
	char converted[512];
	int rc = open_with(handle, name, direction, NO_CONVERSIONS, format);

	/* What we cannot convert, such as planar or companded samples, ALSA can. */
	if (rc != -ENOTSUP ||
	    snprintf(converted, sizeof converted, "plug:'%s'", name) >= (int)sizeof converted)
		return rc;
	*format = wanted;
	return open_with(handle, converted, direction, 0, format) == 0 ? 0 : rc;
}

snd_pcm_t *sv_negotiate(const struct sv_device_config *config, snd_pcm_stream_t direction,
                        size_t period, struct sv_stream_format *format, struct sv_error *err)
{
	snd_pcm_t *handle;

	*format = (struct sv_stream_format){ SV_SAMPLE_RATE, SV_MAX(config->channel, 2),
		                             .period = period };

	int rc = open_somehow(&handle, config->name, direction, format);

	if (rc < 0) {
		sv_negotiate_explain(rc, config->name, direction, err);
		return NULL;
	}
	if (config->channel <= format->channels)
		return handle;
	snd_pcm_close(handle);
	sv_error_set(err, SV_EXIT_AUDIO, "choose another --channel, or another device",
	             "the microphone \"%s\" has no channel %u, only %u", config->name,
	             config->channel, format->channels);
	return NULL;
}
