#include "engine/uplink.h"

#include <stdlib.h>

#include "base/priority.h"
#include "base/thread.h"
#include "crypto/kernel.h"
#include "dsp/denoise.h"
#include "engine/send_delay.h"

struct sv_uplink {
	struct sv_uplink_config config;
	struct sv_packer *packer, *trial_packer;
	struct sv_denoise *denoise;
	struct sv_thread thread;
	atomic_bool should_stop;

	struct sv_send_delay pace;
	uint32_t counter;
	unsigned frames_packed; /* towards the next packet */
	float frame[SV_FRAME_SAMPLES];
	uint8_t payload[SV_PAYLOAD_MAX];

	struct sv_level level;
	atomic_size_t packets, unsent;
	_Atomic float peer_loss;
	atomic_int margin_us;
};

static void prepare_frame(struct sv_uplink *uplink, sv_time captured_at)
{
	const struct sv_uplink_config *config = &uplink->config;
	const struct sv_pcm_source *mouth = &config->hooks.mouth;

	if (config->echo)
		sv_echo_cancel(config->echo, uplink->frame, captured_at);
	if (mouth->speak)
		mouth->speak(mouth->context, uplink->frame, captured_at);
	if (*config->is_muted)
		memset(uplink->frame, 0, sizeof uplink->frame);
	else if (uplink->denoise)
		sv_denoise_run(uplink->denoise, uplink->frame);
	sv_level_feed(&uplink->level, uplink->frame, SV_FRAME_SAMPLES);
}

/* The counter is the peer's only clock, so it keeps time through frames that were never read. */
static void skip_frames(struct sv_uplink *uplink, unsigned missed)
{
	unsigned per_packet = uplink->config.format.frames_per_packet;

	uplink->counter += (uplink->frames_packed + missed + per_packet - 1) / per_packet;
	uplink->frames_packed = 0;
	sv_packer_skip(uplink->packer);
}

static bool pack_frame(struct sv_uplink *uplink)
{
	int report = sv_sender_peer_report(uplink->config.sender);

	if (report >= 0)
		sv_packer_hear_report(uplink->packer, (uint16_t)report);
	uplink->peer_loss = (float)sv_packer_peer_loss(uplink->packer);
	bool is_full = sv_packer_put(uplink->packer, uplink->frame, uplink->payload);
	uplink->frames_packed = is_full ? 0 : uplink->frames_packed + 1;
	return is_full;
}

static void send_frame(struct sv_uplink *uplink, const struct sv_capture_tick *tick)
{
	const struct sv_uplink_config *config = &uplink->config;
	const struct sv_timing_hooks *stopwatch = &config->hooks.stopwatch;
	struct sv_sent_times times = { uplink->counter, tick->captured_at, .read_at = sv_now() };
	sv_time departure = tick->ready_by + uplink->pace.margin, work_began = sv_thread_work();
	struct sv_datagram datagram;

	prepare_frame(uplink, tick->captured_at);
	if (!pack_frame(uplink))
		return;
	times.encoded_at = sv_now();
	if (!sv_sender_seal(config->sender, &datagram, uplink->counter++, uplink->payload,
	                    SV_MAX(departure, times.encoded_at)))
		return;
	times.sealed_at = sv_now();
	sv_send_delay_observe(&uplink->pace, sv_thread_work() - work_began);
	uplink->margin_us = (int)(uplink->pace.margin / SV_US);

	sv_sleep_until(departure);
	times.sent_at = sv_now();
	if (config->transport->send(config->transport, datagram.bytes, datagram.len,
	                            &datagram.path))
		uplink->unsent++;
	uplink->packets++;
	if (stopwatch->sent)
		stopwatch->sent(stopwatch->context, &times);
}

static void *run(void *argument)
{
	struct sv_uplink *uplink = argument;

	sv_priority_raise(SV_PRIORITY_CAPTURE);
	sv_capture_start(uplink->config.capture);
	uplink->pace =
		sv_send_delay_calibrate(uplink->trial_packer); /* while the first frame fills */
	while (!uplink->should_stop) {
		struct sv_capture_tick tick =
			sv_capture_read(uplink->config.capture, uplink->frame);

		if (tick.missed)
			skip_frames(uplink, tick.missed);
		send_frame(uplink, &tick);
	}
	return NULL;
}

static bool set_up(struct sv_uplink *uplink, struct sv_error *err)
{
	const struct sv_uplink_config *config = &uplink->config;

	if (config->denoises && !(uplink->denoise = sv_denoise_new()))
		return sv_fail_memory(err);
	return (uplink->packer = sv_packer_new(&config->format, err)) &&
	       (uplink->trial_packer = sv_packer_new(&config->format, err)) &&
	       sv_thread_start(&uplink->thread, "capture", run, uplink, err);
}

struct sv_uplink *sv_uplink_start(const struct sv_uplink_config *config, struct sv_error *err)
{
	struct sv_uplink *uplink = calloc(1, sizeof *uplink);

	if (!uplink)
		return sv_fail_memory(err), NULL;
	uplink->config = *config;
	if (set_up(uplink, err))
		return uplink;
	sv_uplink_stop(uplink);
	return NULL;
}

void sv_uplink_halt(struct sv_uplink *uplink)
{
	uplink->should_stop = true;
	sv_thread_join(&uplink->thread);
}

void sv_uplink_stop(struct sv_uplink *uplink)
{
	if (!uplink)
		return;
	sv_uplink_halt(uplink);
	sv_packer_free(uplink->packer);
	sv_packer_free(uplink->trial_packer);
	sv_denoise_free(uplink->denoise);
	sv_wipe(uplink, sizeof *uplink);
	free(uplink);
}

struct sv_uplink_status sv_uplink_status(const struct sv_uplink *uplink)
{
	return (struct sv_uplink_status){ uplink->packets, uplink->unsent, uplink->level.peak,
		                          uplink->peer_loss, uplink->margin_us * SV_US };
}
