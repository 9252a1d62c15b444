#include "bench/latency/measure.h"

#include <math.h>
#include <stdlib.h>

#include "bench/latency/probe.h"
#include "engine/endpoint.h"

#define POLL_INTERVAL (100 * SV_MS)
#define SETTLING_TIME SV_SECOND /* the jitter buffer's, before readings count */
#define UNSEEN_DELAY_MAX (500 * SV_MS)
#define DELAY_MAX (10 * SV_SECOND)

/* Below this share of the bursts, what was found may be chance. */
#define FOUND_SHARE_MIN 0.2

enum {
	NEAR,
	FAR,
	ENDS
};

struct measurement {
	const struct sv_latency_plan *plan;
	struct sv_latency_result *result;
	struct svoice *ends[ENDS];
	bool is_hanging_up, has_ended;
	atomic_bool is_probing; /* only once the far end is known not to be a person */
	double round_trip_ms;

	struct sv_probe probe;
	struct sv_stage_log log;
	struct sv_loopback loopback;
	bool uses_loopback;
	float *heard;
	size_t heard_capacity;
	atomic_size_t heard_len;
	sv_time last_captured_at;
};

static size_t samples_in(sv_time time)
{
	return (size_t)sv_time_to_samples(time);
}

static void speak(void *context, float *frame, size_t count, unsigned channels, sv_time captured_at)
{
	struct measurement *m = context;
	sv_time frame_time = sv_samples_to_time((int64_t)count);
	size_t at = m->heard_len;

	if (m->uses_loopback)
		sv_loopback_source(&m->loopback)
			.read(&m->loopback, frame, count, channels, captured_at);
	if (at && captured_at - m->last_captured_at > frame_time * 3 / 2) /* frames were missed */
		at += samples_in(captured_at - m->last_captured_at - frame_time);
	m->last_captured_at = captured_at;
	for (size_t i = 0; i < count; i++, at++, frame += channels) {
		if (at < m->heard_capacity)
			m->heard[at] = (frame[0] + frame[channels - 1]) / 2;
		frame[0] = frame[channels - 1] =
			m->is_probing && at < m->probe.len ? m->probe.sound[at] : 0;
	}
	m->heard_len = SV_MIN(at, m->heard_capacity);
}

static bool allocate(struct measurement *m, struct sv_error *err)
{
	sv_time probe_time = SETTLING_TIME + m->plan->duration;
	enum sv_codec shortest =
		m->plan->config.flags & SVOICE_MUSIC ? SV_CODEC_MUSIC : SV_CODEC_OPUS;

	m->heard_capacity = samples_in(probe_time + DELAY_MAX);
	return (sv_probe_make(&m->probe, samples_in(probe_time), (uint64_t)sv_now()) &&
	        sv_stage_log_init(&m->log,
	                          m->heard_capacity / sv_codec_info(shortest)->frame_samples) &&
	        (m->heard = calloc(m->heard_capacity, sizeof *m->heard)) &&
	        (m->result->delays_ms = calloc(m->probe.burst_count + 1, sizeof(double)))) ||
	       sv_fail_memory(err);
}

static bool open_ends(struct measurement *m, struct sv_error *err)
{
	const struct sv_latency_plan *plan = m->plan;
	struct sv_timing_hooks timing = sv_stage_log_hooks(&m->log);
	struct svoice_config near = plan->config, far = plan->config;

	near.flags = (near.flags & SVOICE_MUSIC) | SVOICE_NO_ECHO_CANCEL | SVOICE_NO_SAVE;
	far.flags = near.flags | SVOICE_ONCE;
	near.duration = far.duration = 0;
	if (!plan->mirror) {
		near.playback = near.proxy = far.capture = far.proxy = far.simulate = NULL;
		near.server = far.server = "none";
		far.auto_answer = SV_ANYONE;
	}
	if (!(m->ends[NEAR] = sv_endpoint_new(&near, err)) ||
	    (!plan->mirror && !(m->ends[FAR] = sv_endpoint_new(&far, err))))
		return false;
	struct sv_hooks *speaker = &m->ends[NEAR]->media.probe;
	struct sv_hooks *hearer = &m->ends[plan->mirror ? NEAR : FAR]->media.probe;

	m->uses_loopback = !strcmp(plan->config.capture, SV_DEVICE_NONE) &&
	                   !strcmp(plan->config.playback, SV_DEVICE_NONE);
	speaker->source = (struct sv_pcm_source){ m, speak };
	speaker->timing.context = hearer->timing.context = timing.context;
	speaker->timing.sent = timing.sent;
	hearer->timing.played = timing.played;
	if (m->uses_loopback)
		hearer->sink = sv_loopback_sink(&m->loopback);
	return true;
}

static bool dial(struct measurement *m, const char *target, struct sv_error *err)
{
	struct svoice_error error;

	return svoice_dial(m->ends[NEAR], &target, 1, &error) || sv_error_import(err, &error);
}

static void hang_up(struct measurement *m)
{
	m->is_hanging_up = true;
	svoice_hang_up(m->ends[NEAR], 0);
}

static bool take_event(struct measurement *m, size_t end, const struct svoice_event *event,
                       struct sv_error *err)
{
	if (event->kind == SVOICE_EVENT_LISTENING)
		return dial(m, event->text, err);
	if (event->kind == SVOICE_EVENT_CONNECTED && end == NEAR) {
		m->result->peer = *event->peer;
		m->is_probing = !m->plan->mirror || event->peer->is_mirror;
		if (!m->is_probing)
			hang_up(m);
	}
	if (event->kind != SVOICE_EVENT_ENDED)
		return true;
	if (event->reason == SVOICE_FAILED)
		return sv_error_import(err, event->error);
	m->has_ended |= end == NEAR;
	m->result->was_cut_off = !m->is_hanging_up;
	if (event->error && end == NEAR)
		sv_error_import(&m->result->ending, event->error);
	return true;
}

/* Generous: it only says when to stop listening. */
static sv_time longest_likely_delay(struct measurement *m)
{
	const struct svoice_stats *stats = svoice_get_stats(m->ends[m->plan->mirror ? NEAR : FAR]);

	if (!stats->peer_count || !isfinite(stats->peers[0]->delay_ms))
		return 2 * UNSEEN_DELAY_MAX;
	m->round_trip_ms = stats->peers[0]->round_trip_ms;
	return UNSEEN_DELAY_MAX + (sv_time)(2 * stats->peers[0]->delay_ms * SV_MS);
}

static bool run_call(struct measurement *m, struct sv_error *err)
{
	size_t end_count = m->plan->mirror ? 1 : ENDS;
	struct pollfd fds[ENDS];
	const struct svoice_event *event;

	if (m->plan->mirror
	            ? !dial(m, m->plan->mirror, err)
	            : !sv_endpoint_start(m->ends[FAR], SV_ROLE_LISTENER, "127.0.0.1:0", err))
		return false;
	for (size_t i = 0; i < end_count; i++)
		fds[i] = (struct pollfd){ .fd = svoice_fd(m->ends[i]), .events = POLLIN };
	while (!m->has_ended) {
		sv_poll_until(fds, end_count, sv_now() + POLL_INTERVAL);
		for (size_t i = end_count; i-- > 0;)
			while ((event = svoice_next_event(m->ends[i])))
				if (!take_event(m, i, event, err))
					return false;
		size_t enough = m->probe.len + samples_in(longest_likely_delay(m));

		if (!m->is_hanging_up && m->heard_len >= SV_MIN(enough, m->heard_capacity))
			hang_up(m);
	}
	return true;
}

static void close_ends(struct measurement *m)
{
	struct svoice_error only_of_recordings;

	for (size_t i = 0; i < ENDS; i++)
		svoice_close(m->ends[i], &only_of_recordings);
}

static struct sv_voice_format format_of(const struct svoice_peer *peer)
{
	struct sv_voice_format format = { SV_CODEC_MUSIC,
		                          .frames_per_packet = peer->frames_per_packet };

	if (peer->channels == 1)
		format.codec = strcmp(peer->codec, sv_codec_name(SV_CODEC_MELP)) ? SV_CODEC_OPUS
		                                                                 : SV_CODEC_MELP;
	format.frame_bytes = (unsigned)lround(peer->codec_kbit_per_s * peer->frame_ms / 8);
	return format;
}

static bool analyse(struct measurement *m, struct sv_error *err)
{
	struct sv_latency_result *result = m->result;
	struct sv_voice_format format = format_of(&result->peer);
	struct sv_probe_search search = { m->heard, m->heard_len, 0,
		                          format.codec != SV_CODEC_MELP };
	size_t packet = samples_in(sv_voice_tick(&format));

	while (search.first_burst < m->probe.burst_count &&
	       m->probe.bursts[search.first_burst].start < samples_in(SETTLING_TIME))
		search.first_burst++;
	result->bursts_sent = m->probe.burst_count - search.first_burst;
	if (!sv_probe_find(&m->probe, &search, result->delays_ms, &result->bursts_found) ||
	    !sv_stage_log_report(&m->log, &format, samples_in(SETTLING_TIME) / packet,
	                         m->probe.len / packet, &result->parts))
		return sv_fail_memory(err);
	if ((double)result->bursts_found < FOUND_SHARE_MIN * (double)result->bursts_sent)
		result->bursts_found = 0;
	if (m->plan->mirror) {
		for (size_t i = 0; i < result->bursts_found; i++)
			result->delays_ms[i] /= 2;
		result->parts.stages[SV_LATENCY_NETWORK] =
			(struct sv_spread){ m->round_trip_ms / 2, NAN, NAN };
	}
	result->mouth_to_ear = sv_spread_of(result->delays_ms, result->bursts_found);
	return true;
}

bool sv_latency_measure(const struct sv_latency_plan *plan, struct sv_latency_result *result,
                        struct sv_error *err)
{
	struct measurement *m = calloc(1, sizeof *m);

	if (!m)
		return sv_fail_memory(err);
	m->plan = plan;
	m->result = result;
	bool ok = allocate(m, err) && open_ends(m, err) && run_call(m, err);

	close_ends(m);
	if (ok && m->is_probing && !result->was_cut_off && m->heard_len > m->probe.len)
		ok = analyse(m, err);
	sv_probe_free(&m->probe);
	sv_stage_log_free(&m->log);
	free(m->heard);
	free(m);
	return ok;
}
