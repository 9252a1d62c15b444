#include "engine/downlink.h"

#include <stdlib.h>

#include "base/priority.h"
#include "base/thread.h"
#include "engine/level.h"

enum {
	REPORTS_MAX = 64,
	OPENINGS_MAX = 64
};

/* NOLINTNEXTLINE(misc-redundant-expression): equal today, and set in different layers */
_Static_assert(SV_PIECE_MAX <= SV_PLAYBACK_WRITE_MAX, "a piece is written whole");

struct sv_downlink {
	struct sv_downlink_config config;
	struct sv_thread thread;
	atomic_bool should_stop, is_connected;
	_Atomic enum sv_tone wanted_tone;

	/* Set before `is_connected`. */
	struct sv_playout *playout;
	struct sv_sender *sender;

	enum sv_tone tone;
	uint64_t tone_position;
	struct sv_arrival arrival;
	sv_time opened_at[OPENINGS_MAX]; /* by counter */
	float sound[SV_PIECE_MAX];

	struct sv_level level;
	struct sv_ring reports;         /* of struct sv_playout_stats, for the main thread */
	struct sv_playout_stats latest; /* the main thread's */
};

static void take_arrivals(struct sv_downlink *downlink)
{
	struct sv_arrival *arrival = &downlink->arrival;

	while (sv_ring_read(downlink->config.arrivals, arrival, 1)) {
		if (arrival->call != downlink->config.call)
			continue;
		downlink->opened_at[arrival->counter % OPENINGS_MAX] = arrival->opened_at;
		sv_playout_put(downlink->playout, arrival->counter, arrival->payload,
		               arrival->received_at);
	}
}

static void time_packet(const struct sv_downlink *downlink, const struct sv_playout_mark *mark,
                        sv_time piece_heard_at)
{
	const struct sv_timing_hooks *stopwatch = &downlink->config.hooks.stopwatch;
	struct sv_played_times times = {
		.counter = mark->counter,
		.received_at = mark->arrival,
		.opened_at = downlink->opened_at[mark->counter % OPENINGS_MAX],
		.taken_at = mark->decoded_at,
		.decoded_at = sv_now(),
		.heard_at = piece_heard_at,
	};

	stopwatch->played(stopwatch->context, &times);
}

static size_t next_voice(struct sv_downlink *downlink, sv_time heard_at)
{
	const struct sv_hooks *hooks = &downlink->config.hooks;

	take_arrivals(downlink);
	sv_time now = sv_now();
	size_t count = sv_playout_next(downlink->playout, downlink->sound, now, heard_at);
	struct sv_playout_stats stats = sv_playout_stats(downlink->playout);

	if (hooks->stopwatch.played && stats.decoded && stats.last.decoded_at == now)
		time_packet(downlink, &stats.last, heard_at);
	if (hooks->ear.hear)
		hooks->ear.hear(hooks->ear.context, downlink->sound, count, heard_at);
	sv_sender_set_report(downlink->sender, sv_playout_report(downlink->playout));
	sv_ring_write(&downlink->reports, &stats, 1);
	sv_level_feed(&downlink->level, downlink->sound, count);
	return count;
}

static size_t next_silence(struct sv_downlink *downlink, size_t count)
{
	memset(downlink->sound, 0, count * sizeof *downlink->sound);
	return count;
}

static void add_tone(struct sv_downlink *downlink, size_t count)
{
	enum sv_tone wanted = downlink->wanted_tone;

	if (wanted != downlink->tone)
		downlink->tone_position = 0;
	downlink->tone = wanted;
	sv_tone_mix(wanted, downlink->tone_position, downlink->sound, count);
	downlink->tone_position += count;
}

static void *run(void *argument)
{
	struct sv_downlink *downlink = argument;
	const struct sv_downlink_config *config = &downlink->config;

	sv_priority_raise(SV_PRIORITY_PLAYBACK);
	sv_playback_start(config->playback);
	while (!downlink->should_stop) {
		struct sv_playback_turn turn = sv_playback_wait(config->playback);
		size_t count = downlink->is_connected ? next_voice(downlink, turn.heard_at)
		                                      : next_silence(downlink, turn.samples);

		add_tone(downlink, count);
		sv_playback_write(config->playback, downlink->sound, count);
		if (config->echo)
			sv_echo_played(config->echo, downlink->sound, count, turn.heard_at);
	}
	return NULL;
}

struct sv_downlink *sv_downlink_start(const struct sv_downlink_config *config, struct sv_error *err)
{
	struct sv_downlink *downlink = calloc(1, sizeof *downlink);

	if (!downlink)
		return sv_fail_memory(err), NULL;
	downlink->config = *config;
	if ((sv_ring_init(&downlink->reports, sizeof downlink->latest, REPORTS_MAX) ||
	     sv_fail_memory(err)) &&
	    sv_thread_start(&downlink->thread, "playback", run, downlink, err))
		return downlink;
	sv_downlink_stop(downlink);
	return NULL;
}

bool sv_downlink_connect(struct sv_downlink *downlink, const struct sv_voice_format *format,
                         struct sv_sender *sender, struct sv_error *err)
{
	downlink->playout = sv_playout_new(format, err);
	downlink->sender = sender;
	downlink->is_connected = downlink->playout != NULL;
	return downlink->playout != NULL;
}

void sv_downlink_disconnect(struct sv_downlink *downlink)
{
	downlink->is_connected = false;
}

void sv_downlink_play(struct sv_downlink *downlink, enum sv_tone tone)
{
	downlink->wanted_tone = tone;
}

void sv_downlink_stop(struct sv_downlink *downlink)
{
	if (!downlink)
		return;
	downlink->should_stop = true;
	sv_thread_join(&downlink->thread);
	/* Leaves no speech in the queue, and no full queue to the next call. */
	while (sv_ring_read(downlink->config.arrivals, &downlink->arrival, 1))
		continue;
	sv_playout_free(downlink->playout);
	sv_ring_free(&downlink->reports);
	sv_wipe(downlink, sizeof *downlink);
	free(downlink);
}

struct sv_downlink_status sv_downlink_status(struct sv_downlink *downlink)
{
	while (sv_ring_read(&downlink->reports, &downlink->latest, 1))
		continue;
	return (struct sv_downlink_status){ downlink->latest, downlink->level.peak };
}
