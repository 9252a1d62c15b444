#include "audio/negotiate.h"

#include <pthread.h>

#include "audio/samples.h"
#include "dsp/downmix.h"

/* The buffer is room, not delay: a microphone's is emptied, and a speaker's kept nearly empty. */
#define BUFFER_MS 250

#define RATE_MIN 8000
#define RATE_MAX 384000

/* ALSA's own conversions resample crudely, and halve a voice that is on one channel of two. */
#define NO_CONVERSIONS                                                                             \
	(SND_PCM_NO_AUTO_RESAMPLE | SND_PCM_NO_AUTO_CHANNELS | SND_PCM_NO_AUTO_FORMAT)

static void ignore_message(const char *file, int line, const char *function, int error,
                           const char *format, ...)
{
	(void)file, (void)line, (void)function, (void)error, (void)format;
}

static void install_handler(void)
{
	snd_lib_error_set_handler(ignore_message);
}

void sv_alsa_silence(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install_handler);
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
	rc = set_hardware(*handle, format);
	if (rc >= 0)
		rc = sv_negotiate_start(*handle, format->period);
	if (rc >= 0)
		return 0;
	snd_pcm_close(*handle);
	return rc == -EINVAL ? -ENOTSUP : rc;
}

static void explain(int rc, const char *name, snd_pcm_stream_t direction, struct sv_error *err)
{
	bool is_capture = direction == SND_PCM_STREAM_CAPTURE;
	const char *why = snd_strerror(rc), *first = "";

	if (rc == -EBUSY || rc == -EAGAIN) {
		why = "it is in use";
		first = "close the program that is using it, or ";
	} else if (rc == -ENOENT || rc == -ENODEV || rc == -ENXIO || rc == -EINVAL) {
		why = "there is no such device";
		first = "plug it in, or ";
	} else if (rc == -EACCES || rc == -EPERM) {
		why = "permission denied";
		first = "join the audio group, or ";
	} else if (rc == -ECONNREFUSED || rc == -EHOSTDOWN) {
		why = "its sound server is not running";
		first = "start PipeWire or PulseAudio, or ";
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

	sv_alsa_silence();
	*format = (struct sv_stream_format){ SV_SAMPLE_RATE, SV_MAX(config->channel, 2),
		                             .period = period };

	int rc = open_somehow(&handle, config->name, direction, format);

	if (rc < 0) {
		explain(rc, config->name, direction, err);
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
