#include "engine/latency/measure.h"

#include <math.h>
#include <stdlib.h>

#include "base/thread.h"
#include "engine/latency/probe.h"
#include "engine/loopback.h"
#include "net/udp.h"

#define DIAL_PATIENCE (10 * SV_SECOND)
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

struct end {
	struct sv_line *line;
	struct sv_voice *voice;
	struct sv_voice_stream *stream;
	sv_call_number call;
};

struct measurement {
	const struct sv_latency_plan *plan;
	struct sv_latency_result *result;
	struct end ends[ENDS];
	struct sv_identity *far_identity;
	struct sv_transport *far_transport;
	bool is_hanging_up, has_ended;
	sv_time round_trip;

	struct sv_probe probe;
	struct sv_stage_log log;
	struct sv_loopback cable;
	bool uses_cable;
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
	size_t at = m->heard_len;

	if (m->uses_cable)
		sv_loopback_source(&m->cable).read(&m->cable, frame, count, channels, captured_at);
	if (at && captured_at - m->last_captured_at > SV_FRAME_NS * 3 / 2) /* frames were missed */
		at += samples_in(captured_at - m->last_captured_at - SV_FRAME_NS);
	m->last_captured_at = captured_at;
	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++, at++) {
		if (at < m->heard_capacity)
			m->heard[at] = frame[i];
		frame[i] = at < m->probe.len ? m->probe.sound[at] : 0;
	}
	m->heard_len = SV_MIN(at, m->heard_capacity);
}

static bool allocate(struct measurement *m, struct sv_error *err)
{
	sv_time probe_time = SETTLING_TIME + m->plan->duration;

	m->heard_capacity = samples_in(probe_time + DELAY_MAX);
	return (sv_probe_make(&m->probe, samples_in(probe_time), (uint64_t)sv_now()) &&
	        sv_stage_log_init(&m->log, m->heard_capacity / SV_FRAME_SAMPLES) &&
	        (m->heard = calloc(m->heard_capacity, sizeof *m->heard)) &&
	        (m->result->delays_ms = calloc(m->probe.burst_count + 1, sizeof(double)))) ||
	       sv_fail_memory(err);
}

static bool open_voices(struct measurement *m, struct sv_error *err)
{
	const struct sv_latency_plan *plan = m->plan;
	struct sv_timing_hooks stopwatch = sv_stage_log_hooks(&m->log);
	struct sv_voice_config voices[ENDS] = {
		[NEAR] = { plan->capture, SV_DEVICE_NONE, .hooks.source = { m, speak },
		           .hooks.timing = { &m->log, .sent = stopwatch.sent } },
		[FAR] = { SV_DEVICE_NONE, SV_DEVICE_NONE, .hooks.timing.context = &m->log },
	};
	struct sv_voice_config *hearer = &voices[plan->mirror ? NEAR : FAR];

	m->uses_cable =
		!strcmp(plan->capture, SV_DEVICE_NONE) && !strcmp(plan->playback, SV_DEVICE_NONE);
	hearer->playback = plan->playback;
	hearer->hooks.timing.played = stopwatch.played;
	if (m->uses_cable)
		hearer->hooks.sink = sv_loopback_sink(&m->cable);
	return (m->ends[NEAR].voice = sv_voice_open(&voices[NEAR], err)) &&
	       (plan->mirror || (m->ends[FAR].voice = sv_voice_open(&voices[FAR], err)));
}

static bool open_far_end(struct measurement *m, struct sv_addresses *address, struct sv_error *err)
{
	if (!sv_address_for_listening(&address->at[0], "127.0.0.1:0", err) ||
	    !(m->far_transport = sv_udp_open(&address->at[0], err)))
		return false;
	if (!(m->far_identity = sv_identity_generate()))
		return sv_fail_memory(err);
	struct sv_fingerprint near = sv_fingerprint_of(m->plan->line.identity->public_key.call);
	struct sv_line_config config = { m->far_identity, true, m->plan->line.preferences, &near,
		                         m->far_transport };

	address->count = 1;
	m->ends[FAR].line = sv_line_open(&config, err);
	return m->ends[FAR].line != NULL;
}

static bool dial(struct measurement *m, struct sv_error *err)
{
	struct sv_addresses own_far_end;
	struct end *near = &m->ends[NEAR];

	if ((!m->plan->mirror && !open_far_end(m, &own_far_end, err)) ||
	    !(near->line = sv_line_open(&m->plan->line, err)))
		return false;
	near->call = sv_line_dial(near->line, m->plan->mirror ? m->plan->mirror : &own_far_end,
	                          DIAL_PATIENCE);
	return true;
}

static void hang_up(struct measurement *m)
{
	m->is_hanging_up = true;
	sv_line_hang_up(m->ends[NEAR].line, m->ends[NEAR].call);
}

static bool take_event(struct measurement *m, struct end *end, const struct sv_line_event *event,
                       struct sv_error *err)
{
	const struct sv_event *what = &event->what;

	if (what->kind == SV_EVENT_RINGING)
		sv_line_answer(end->line, event->call);
	if (what->kind == SV_EVENT_ANSWERED) {
		m->result->terms = what->terms;
		if (m->plan->mirror && !what->terms.mirror) { /* spare a person the noise */
			sv_voice_mute(end->voice, true);
			hang_up(m);
		}
		end->stream = sv_line_connect(end->line, end->voice, what, err);
		return end->stream != NULL;
	}
	if (what->kind == SV_EVENT_ENDED && !m->has_ended) {
		m->has_ended = end == &m->ends[NEAR] || !m->is_hanging_up;
		m->result->was_cut_off = !m->is_hanging_up;
		m->result->ending = *what;
	}
	return true;
}

/* Generous: it only says when to stop listening. */
static sv_time longest_likely_delay(struct measurement *m)
{
	struct end *end = &m->ends[m->plan->mirror ? NEAR : FAR];
	struct sv_voice_status hearer = sv_voice_status(end->voice);

	if (!end->stream)
		return DELAY_MAX;
	m->round_trip = sv_line_round_trip(m->ends[NEAR].line);
	return UNSEEN_DELAY_MAX + m->round_trip +
	       2 * (sv_voice_tick(&m->result->terms.format) +
	            sv_line_stream_status(end->line, end->voice).playout.target +
	            hearer.speaker.latency);
}

static bool run_call(struct measurement *m, struct sv_error *err)
{
	size_t end_count = m->plan->mirror ? 1 : ENDS;
	struct pollfd fds[ENDS];
	struct sv_line_event event;

	for (size_t i = 0; i < end_count; i++)
		fds[i] = (struct pollfd){ .fd = sv_line_fd(m->ends[i].line), .events = POLLIN };
	while (!m->has_ended) {
		sv_poll_until(fds, end_count, sv_now() + POLL_INTERVAL);
		for (size_t i = 0; i < end_count; i++) {
			sv_voice_maintain(m->ends[i].voice);
			while (!m->has_ended && sv_line_next_event(m->ends[i].line, &event))
				if (!take_event(m, &m->ends[i], &event, err))
					return false;
		}
		size_t enough = m->probe.len + samples_in(longest_likely_delay(m));

		if (!m->is_hanging_up && m->heard_len >= SV_MIN(enough, m->heard_capacity))
			hang_up(m);
	}
	return true;
}

static void close_ends(struct measurement *m)
{
	for (size_t i = 0; i < ENDS; i++) {
		sv_line_disconnect(m->ends[i].line);
		sv_voice_close(m->ends[i].voice);
		sv_line_close(m->ends[i].line);
	}
	sv_transport_close(m->far_transport);
	sv_identity_free(m->far_identity);
}

static bool analyse(struct measurement *m, struct sv_error *err)
{
	struct sv_latency_result *result = m->result;
	const struct sv_voice_format *format = &result->terms.format;
	struct sv_probe_search search = { m->heard, m->heard_len, 0,
		                          format->codec == SV_CODEC_OPUS };
	size_t packet = samples_in(sv_voice_tick(format));

	while (search.first_burst < m->probe.burst_count &&
	       m->probe.bursts[search.first_burst].start < samples_in(SETTLING_TIME))
		search.first_burst++;
	result->bursts_sent = m->probe.burst_count - search.first_burst;
	if (!sv_probe_find(&m->probe, &search, result->delays_ms, &result->bursts_found) ||
	    !sv_stage_log_report(&m->log, format, samples_in(SETTLING_TIME) / packet,
	                         m->probe.len / packet, &result->parts))
		return sv_fail_memory(err);
	if ((double)result->bursts_found < FOUND_SHARE_MIN * (double)result->bursts_sent)
		result->bursts_found = 0;
	if (m->plan->mirror) {
		for (size_t i = 0; i < result->bursts_found; i++)
			result->delays_ms[i] /= 2;
		result->parts.stages[SV_LATENCY_NETWORK] =
			(struct sv_spread){ sv_milliseconds(m->round_trip / 2), NAN, NAN };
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
	bool ok = allocate(m, err) && open_voices(m, err) && dial(m, err) && run_call(m, err);

	close_ends(m);
	if (ok && !result->was_cut_off && m->heard_len > m->probe.len)
		ok = analyse(m, err);
	sv_probe_free(&m->probe);
	sv_stage_log_free(&m->log);
	free(m->heard);
	free(m);
	return ok;
}
