#include "engine/uplink.h"

enum {
	UDP_IPV4_HEADERS = 28,
	UDP_IPV6_HEADERS = 48,
	MUTE_SEAM = SV_MUSIC_FRAME_SAMPLES, /* the shortest frame */
};

/* A step would click. Leading on from the last sample sent takes nothing from a muted microphone.
 */
static void smooth_seam(struct sv_uplink *uplink, unsigned channels)
{
	for (size_t i = 0; i < (size_t)MUTE_SEAM * channels; i++) {
		float share = (float)i / (float)(MUTE_SEAM * channels),
		      last = uplink->last[i % channels];

		uplink->frame[i] = last + share * (uplink->frame[i] - last);
	}
}

static void prepare_frame(struct sv_uplink *uplink, sv_time captured_at)
{
	const struct sv_uplink_config *config = &uplink->config;
	const struct sv_pcm_source *source = &config->hooks.source;
	const struct sv_pcm_sink *sent = &config->hooks.sent;
	size_t count = sv_voice_frame_samples(&config->format);
	unsigned channels = sv_voice_channels(&config->format);

	if (config->echo)
		sv_echo_cancel(config->echo, uplink->frame, captured_at);
	if (source->read)
		source->read(source->context, uplink->frame, count, channels, captured_at);

	bool is_muted = uplink->is_muted;

	if (is_muted)
		memset(uplink->frame, 0, count * channels * sizeof *uplink->frame);
	else if (uplink->denoise)
		sv_denoise_run(uplink->denoise, uplink->frame);
	if (is_muted != uplink->was_muted)
		smooth_seam(uplink, channels);
	uplink->was_muted = is_muted;
	memcpy(uplink->last, uplink->frame + (count - 1) * channels, channels * sizeof(float));
	if (sent->write)
		sent->write(sent->context, uplink->frame, count, channels, captured_at);
	sv_level_feed(&uplink->level, uplink->frame, count, channels);
}

/* Leaves out the removed. One added during this may make one too many: it waits a frame. */
static struct sv_stream_list hold_streams(struct sv_uplink *uplink)
{
	struct sv_stream_list all = sv_stream_table_hold(uplink->config.streams, SV_CAPTURE_THREAD);
	struct sv_stream_list live = { .count = 0 };

	for (size_t i = 0; i < all.count && live.count < SV_VOICE_PEERS_MAX; i++)
		if (!all.at[i]->is_removed)
			live.at[live.count++] = all.at[i];
	return live;
}

static void encode_frame(struct sv_uplink *uplink, const struct sv_stream_list *streams,
                         unsigned missed)
{
	struct sv_encoder_use *uses[SV_VOICE_PEERS_MAX];

	for (size_t i = 0; i < streams->count; i++) {
		struct sv_outbound *out = &streams->at[i]->out;
		int report = sv_sender_peer_report(streams->at[i]->config.sender);

		if (missed)
			sv_packer_skip(&out->packer, missed);
		if (report >= 0)
			sv_packer_hear_report(&out->packer, (uint16_t)report);
		out->encoding.coding = sv_packer_next_coding(&out->packer);
		uses[i] = &out->encoding;
	}
	sv_encoder_pool_run(uplink->encoders, uplink->frame, uses, streams->count);
}

static bool seal(struct sv_voice_stream *stream, const struct sv_sent_times *times,
                 sv_time departure)
{
	struct sv_outbound *out = &stream->out;

	out->times = *times;
	out->times.counter =
		(uint32_t)(out->packer.first_frame / stream->ladder.format.frames_per_packet);
	out->has_packet = sv_packer_put(&out->packer, out->encoding.frame, &out->payload) &&
	                  sv_sender_seal(stream->config.sender, &out->datagram,
	                                 out->payload.counter, out->payload.bytes, out->payload.len,
	                                 SV_MAX(departure, times->encoded_at));
	out->times.sealed_at = sv_now();
	return out->has_packet;
}

static void publish_status(struct sv_voice_stream *stream)
{
	const struct sv_outbound *out = &stream->out;
	struct sv_sending_status *status = &stream->sending[stream->sending_snapshot.writing];
	const struct sv_path *path = &out->datagram.path;
	size_t headers = sv_address_is_ipv4(&path->remote) ? UDP_IPV4_HEADERS : UDP_IPV6_HEADERS;

	*status = out->status;
	status->format = sv_rung_format(&stream->ladder, out->packer.rung);
	status->is_reduced = !sv_voice_format_equal(&status->format, &stream->ladder.format);
	status->format.codec = out->packer.layout.codec;
	status->wire_kbit_per_s = 8.0 * (double)(out->datagram.len + headers) /
	                          sv_milliseconds(sv_voice_tick(&status->format));
	status->peer_loss = out->packer.report.loss;
	sv_snapshot_publish(&stream->sending_snapshot);
}

static void send_packet(struct sv_voice_stream *stream, const struct sv_timing_hooks *timing)
{
	struct sv_outbound *out = &stream->out;

	out->times.sent_at = sv_now();
	out->status.unsent += stream->config.send(stream->config.context, &out->datagram) != 0;
	out->status.packets++;
	publish_status(stream);
	if (timing->sent)
		timing->sent(timing->context, &out->times);
}

static void send_frame(struct sv_uplink *uplink, const struct sv_capture_tick *tick)
{
	struct sv_sent_times times = { .captured_at = tick->captured_at, .read_at = sv_now() };
	sv_time departure = tick->ready_by + uplink->delay.margin, work_began = sv_thread_work();
	bool has_packets = false;

	prepare_frame(uplink, tick->captured_at);

	struct sv_stream_list streams = hold_streams(uplink);

	encode_frame(uplink, &streams, tick->missed);
	times.encoded_at = sv_now();
	for (size_t i = 0; i < streams.count; i++)
		has_packets |= seal(streams.at[i], &times, departure);
	if (has_packets) {
		sv_send_delay_observe(&uplink->delay, sv_thread_work() - work_began);
		uplink->margin_us = (int)(uplink->delay.margin / SV_US);
		sv_sleep_until(departure);
	}
	for (size_t i = 0; i < streams.count; i++)
		if (streams.at[i]->out.has_packet)
			send_packet(streams.at[i], &uplink->config.hooks.timing);
	sv_stream_table_let_go(uplink->config.streams, SV_CAPTURE_THREAD);
}

static void *run(void *argument)
{
	struct sv_uplink *uplink = argument;
	const struct sv_uplink_config *config = &uplink->config;

	sv_capture_start(config->capture);
	/* While the first frame fills. */
	uplink->delay = sv_send_delay_calibrate(uplink->trial_encoder, &config->format);
	while (!uplink->should_stop) {
		struct sv_capture_tick tick = sv_capture_read(config->capture, uplink->frame);

		send_frame(uplink, &tick);
	}
	return NULL;
}

bool sv_uplink_start(struct sv_uplink *uplink, const struct sv_uplink_config *config,
                     struct sv_error *err)
{
	uplink->config = *config;
	if (config->denoises && !(uplink->denoise = sv_denoise_new()))
		return sv_fail_memory(err);
	return (uplink->encoders = sv_encoder_pool_new(&config->format, SV_VOICE_PEERS_MAX, err)) &&
	       (uplink->trial_encoder = sv_encoder_new(&config->format, err)) &&
	       sv_thread_start_urgent(&uplink->thread, "capture", SV_PRIORITY_CAPTURE, run, uplink,
	                              err);
}

void sv_uplink_stop(struct sv_uplink *uplink)
{
	uplink->should_stop = true;
	sv_thread_join(&uplink->thread);
	sv_encoder_pool_free(uplink->encoders);
	sv_encoder_free(uplink->trial_encoder);
	sv_denoise_free(uplink->denoise);
	uplink->encoders = NULL;
	uplink->trial_encoder = NULL;
	uplink->denoise = NULL;
}
