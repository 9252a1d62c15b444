#include "engine/voice.h"

#include <stdlib.h>

#include "engine/downlink.h"
#include "engine/uplink.h"

struct sv_voice {
	struct sv_voice_config config;
	struct sv_stream_table streams;
	struct sv_downlink downlink;
	struct sv_uplink uplink;

	/* The worker's. */
	struct sv_capture *capture;
	struct sv_playback *playback;
	struct sv_echo *echo;

	struct sv_snapshot devices_snapshot;
	struct sv_voice_status devices[SV_SNAPSHOT_COPIES];
};

static bool is_real(const char *device)
{
	return strcmp(device, SV_DEVICE_NONE) != 0;
}

static void publish_devices(struct sv_voice *voice)
{
	voice->devices[voice->devices_snapshot.writing] = (struct sv_voice_status){
		.microphone = voice->capture ? sv_capture_status(voice->capture)
		                             : (struct sv_device_status){ 0 },
		.speaker = sv_playback_status(voice->playback),
	};
	sv_snapshot_publish(&voice->devices_snapshot);
}

static struct sv_device_config device_for(const char *name, const struct sv_voice_format *format)
{
	return (struct sv_device_config){ .name = name,
		                          .channels = sv_voice_channels(format),
		                          .block = sv_voice_frame_samples(format),
		                          .is_music = format->codec == SV_CODEC_MUSIC };
}

static struct sv_capture *open_microphone(const struct sv_voice *voice,
                                          const struct sv_voice_format *format,
                                          struct sv_error *err)
{
	struct sv_device_config device = device_for(voice->config.capture, format);

	device.channel = voice->config.capture_channel;
	return sv_capture_open(&device, err);
}

/* A sound server records from the moment that a device is opened, and would hand over later what
 * was said during the ring. So the microphone is only tried here, and opened anew at the answer. */
static bool try_microphone(const struct sv_voice *voice, struct sv_error *err)
{
	struct sv_capture *capture = open_microphone(voice, &SV_VOICE_FORMAT_DEFAULT, err);

	sv_capture_close(capture);
	return capture != NULL;
}

static bool start_speaker(struct sv_voice *voice, const struct sv_voice_format *format,
                          struct sv_error *err)
{
	struct sv_device_config device = device_for(voice->config.playback, format);

	voice->playback = sv_playback_open(&device, err);

	struct sv_downlink_config config = { voice->playback, sv_voice_channels(format),
		                             voice->echo, &voice->streams, voice->config.hooks };

	return voice->playback && sv_downlink_start(&voice->downlink, &config, err);
}

static void stop_speaker(struct sv_voice *voice)
{
	sv_downlink_stop(&voice->downlink);
	sv_playback_close(voice->playback);
	sv_echo_free(voice->echo);
	voice->playback = NULL;
	voice->echo = NULL;
}

struct sv_voice *sv_voice_open(const struct sv_voice_config *config, struct sv_error *err)
{
	struct sv_voice *voice = calloc(1, sizeof *voice);
	bool has_echo =
		config->cancels_echo && is_real(config->capture) && is_real(config->playback);

	if (!voice)
		return sv_fail_memory(err), NULL;
	voice->config = *config;
	voice->devices_snapshot = SV_SNAPSHOT_INIT;
	if (try_microphone(voice, err) &&
	    (!has_echo || (voice->echo = sv_echo_new()) || sv_fail_memory(err)) &&
	    start_speaker(voice, &SV_VOICE_FORMAT_DEFAULT, err)) {
		publish_devices(voice);
		return voice;
	}
	sv_voice_close(voice);
	return NULL;
}

bool sv_voice_start(struct sv_voice *voice, const struct sv_voice_format *format,
                    struct sv_error *err)
{
	bool is_music = format->codec == SV_CODEC_MUSIC;

	if (is_music) {
		stop_speaker(voice);
		if (!start_speaker(voice, format, err))
			return false;
	}
	if (!(voice->capture = open_microphone(voice, format, err)))
		return false;
	publish_devices(voice);

	struct sv_uplink_config config = {
		.capture = voice->capture,
		.echo = voice->echo,
		.denoises = voice->config.denoises && !is_music,
		.format = *format,
		.streams = &voice->streams,
		.hooks = voice->config.hooks,
	};

	return sv_uplink_start(&voice->uplink, &config, err);
}

struct sv_voice_news sv_voice_maintain(struct sv_voice *voice)
{
	struct sv_voice_news news = { SV_DEVICE_NO_NEWS, SV_DEVICE_NO_NEWS };

	if (!voice->playback) /* the start failed */
		return news;
	if (voice->capture)
		news.microphone = sv_capture_maintain(voice->capture);
	news.speaker = sv_playback_maintain(voice->playback);
	publish_devices(voice);
	return news;
}

void sv_voice_release(struct sv_voice *voice, struct sv_voice_stream *stream)
{
	sv_stream_table_await_fade(&voice->streams, stream);
	sv_stream_table_release(&voice->streams, stream);
}

void sv_voice_finish(struct sv_voice *voice)
{
	if (!voice->uplink.thread.is_running)
		return;
	voice->downlink.is_finishing = true;
	sv_uplink_stop(&voice->uplink);
	publish_devices(voice);
	sv_stream_table_await_fade(&voice->streams, NULL);
	if (!is_real(voice->config.playback))
		return;
	sv_voice_play(voice, SV_TONE_CLOSED);
	sv_sleep_until(sv_now() + sv_tone_length(SV_TONE_CLOSED) + 2 * SV_FRAME_NS);
}

void sv_voice_close(struct sv_voice *voice)
{
	if (!voice)
		return;
	sv_uplink_stop(&voice->uplink);
	sv_capture_close(voice->capture);
	stop_speaker(voice);
	sv_stream_table_release(&voice->streams, NULL);
	sv_wipe(voice, sizeof *voice);
	free(voice);
}

struct sv_voice_stream *sv_voice_add(struct sv_voice *voice,
                                     const struct sv_voice_stream_config *config,
                                     struct sv_error *err)
{
	return sv_stream_table_add(&voice->streams, config, voice->config.keeps_codec, err);
}

void sv_voice_mute(struct sv_voice *voice, bool is_muted)
{
	voice->uplink.is_muted = is_muted;
}

void sv_voice_play(struct sv_voice *voice, enum sv_tone tone)
{
	sv_downlink_play(&voice->downlink, tone);
}

struct sv_voice_status sv_voice_status(struct sv_voice *voice)
{
	struct sv_voice_status status =
		voice->devices[sv_snapshot_latest(&voice->devices_snapshot)];

	status.level = voice->uplink.level.peak;
	status.margin = voice->uplink.margin_us * SV_US;
	return status;
}

/* A queue may lie in one direction only, and shows in arrivals before it does in a round trip. */
static sv_time network_delay(struct sv_voice_stream *stream, sv_time round_trip, sv_time queue)
{
	if (round_trip && (!stream->least_round_trip || round_trip < stream->least_round_trip))
		stream->least_round_trip = round_trip;
	return SV_MAX(round_trip / 2, stream->least_round_trip / 2 + queue);
}

/* The peer's microphone and margin are taken to be like ours. */
static sv_time delay_outside_network(struct sv_voice *voice, const struct sv_playout_stats *playout)
{
	struct sv_voice_status ours = sv_voice_status(voice);

	return ours.microphone.latency + sv_voice_tick(&playout->format) +
	       sv_samples_to_time((int64_t)sv_codec_delay(&playout->format)) + ours.margin +
	       playout->buffered + ours.speaker.latency;
}

struct sv_voice_stream_status
sv_voice_stream_status(struct sv_voice *voice, struct sv_voice_stream *stream, sv_time round_trip)
{
	struct sv_playout_stats in = stream->playout[sv_snapshot_latest(&stream->playout_snapshot)];

	sv_reception_add_stats(&stream->reception, &in, SV_MIN(sv_now(), stream->removed_at));

	struct sv_sending_status out =
		stream->sending[sv_snapshot_latest(&stream->sending_snapshot)];
	struct sv_voice_stream_status status = {
		.playout = in,
		.total_loss = (double)in.lost / (double)SV_MAX(in.lost + in.received, 1),
		.level = stream->level.peak,
		.packets = out.packets,
		.unsent = out.unsent,
		.sending = out.format,
		.is_reduced = out.is_reduced,
		.wire_kbit_per_s = out.wire_kbit_per_s,
		.peer_loss = out.peer_loss,
	};

	if (in.decoded)
		status.delay = delay_outside_network(voice, &in) +
		               network_delay(stream, round_trip, in.queue);
	if (stream->ladder.version == SV_PAYLOAD_1 && in.rung)
		status.advised = sv_rung_format(&stream->ladder, in.rung);
	return status;
}
