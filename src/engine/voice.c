#include "engine/voice.h"

#include <stdlib.h>

#define TAIL_MAX (500 * SV_MS)

struct sv_voice {
	struct sv_voice_config config;
	struct sv_capture *capture;
	struct sv_playback *playback;
	struct sv_echo *echo;
	struct sv_line *line;
	struct sv_sender *sender;
	struct sv_downlink *downlink;
	struct sv_uplink *uplink;
	sv_time tick;
	atomic_bool is_muted;
};

static bool is_real(const char *device)
{
	return strcmp(device, SV_DEVICE_NONE) != 0;
}

/* A sound server records from the moment that a device is opened, and would hand over later what
 * was said during the ring. So the microphone is only tried here, and opened anew at the answer. */
static bool try_microphone(const char *name, struct sv_error *err)
{
	struct sv_capture *capture = sv_capture_open(
		&(struct sv_device_config){ name, 1, .block = SV_FRAME_SAMPLES }, err);

	sv_capture_close(capture);
	return capture != NULL;
}

static bool open_devices(struct sv_voice *voice, struct sv_error *err)
{
	const struct sv_voice_config *config = &voice->config;

	if (!try_microphone(config->capture, err) ||
	    !(voice->playback = sv_playback_open(
		      &(struct sv_device_config){ config->playback, 1, .block = SV_FRAME_SAMPLES },
		      err)))
		return false;
	if (!config->cancels_echo || !is_real(config->capture) || !is_real(config->playback))
		return true;
	return (voice->echo = sv_echo_new()) || sv_fail_memory(err);
}

struct sv_voice *sv_voice_open(const struct sv_voice_config *config, struct sv_error *err)
{
	struct sv_voice *voice = calloc(1, sizeof *voice);

	if (!voice)
		return sv_fail_memory(err), NULL;
	voice->config = *config;
	if (open_devices(voice, err))
		return voice;
	sv_voice_close(voice);
	return NULL;
}

bool sv_voice_attach(struct sv_voice *voice, struct sv_line *line, sv_call_number call,
                     struct sv_error *err)
{
	struct sv_downlink_config config = { voice->playback, voice->echo, sv_line_arrivals(line),
		                             call, voice->config.hooks };

	voice->line = line;
	voice->downlink = sv_downlink_start(&config, err);
	return voice->downlink != NULL;
}

bool sv_voice_connect(struct sv_voice *voice, const struct sv_voice_format *format,
                      struct sv_sender *sender, struct sv_error *err)
{
	struct sv_uplink_config config = {
		.echo = voice->echo,
		.denoises = voice->config.denoises,
		.is_muted = &voice->is_muted,
		.format = *format,
		.sender = sender,
		.transport = sv_line_transport(voice->line),
		.hooks = voice->config.hooks,
	};

	voice->sender = sender;
	voice->tick = sv_voice_tick(format);
	config.capture = voice->capture = sv_capture_open(
		&(struct sv_device_config){ voice->config.capture, 1, .block = SV_FRAME_SAMPLES },
		err);
	return voice->capture && sv_downlink_connect(voice->downlink, format, sender, err) &&
	       (voice->uplink = sv_uplink_start(&config, err));
}

void sv_voice_finish(struct sv_voice *voice)
{
	if (!voice->uplink)
		return;
	sv_time tail = sv_downlink_status(voice->downlink).playout.buffered + voice->tick;
	sv_time heard_by = sv_now() + SV_MIN(tail, TAIL_MAX);

	sv_uplink_halt(voice->uplink);
	sv_sleep_until(heard_by);
	sv_downlink_disconnect(voice->downlink);
	if (!is_real(voice->config.playback))
		return;
	sv_voice_play(voice, SV_TONE_CLOSED);
	sv_sleep_until(sv_now() + sv_tone_length(SV_TONE_CLOSED) + 2 * SV_FRAME_NS);
}

void sv_voice_close(struct sv_voice *voice)
{
	if (!voice)
		return;
	sv_uplink_stop(voice->uplink);
	sv_downlink_stop(voice->downlink);
	sv_sender_free(voice->sender);
	sv_echo_free(voice->echo);
	sv_capture_close(voice->capture);
	sv_playback_close(voice->playback);
	free(voice);
}

void sv_voice_play(struct sv_voice *voice, enum sv_tone tone)
{
	sv_downlink_play(voice->downlink, tone);
}

void sv_voice_mute(struct sv_voice *voice, bool is_muted)
{
	voice->is_muted = is_muted;
}

struct sv_voice_news sv_voice_maintain(struct sv_voice *voice)
{
	return (struct sv_voice_news){ voice->capture ? sv_capture_maintain(voice->capture)
		                                      : SV_DEVICE_NO_NEWS,
		                       sv_playback_maintain(voice->playback) };
}

struct sv_voice_status sv_voice_status(struct sv_voice *voice)
{
	struct sv_voice_status status = { .speaker = sv_playback_status(voice->playback) };

	if (voice->capture)
		status.microphone = sv_capture_status(voice->capture);
	if (voice->uplink)
		status.up = sv_uplink_status(voice->uplink);
	if (voice->downlink)
		status.down = sv_downlink_status(voice->downlink);
	return status;
}
