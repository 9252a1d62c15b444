/* The device's buffer is large and nearly empty. A timer, not the device, wakes the thread, a
 * margin before the card's clock reaches the end of what was written. */
#include "audio/playback.h"

#include <math.h>
#include <stdlib.h>

#include "audio/card_clock.h"
#include "audio/device_handle.h"
#include "audio/envelope.h"
#include "audio/lag.h"
#include "audio/margin.h"
#include "base/prng.h"

#define TURN_SAMPLES 108
#define RESTART_INTERVAL (22 * SV_MS)

/* Turns that come faster than this do not all ask the device where it is. */
#define LOOK_INTERVAL (10 * SV_MS)

/* On a timer alone, being this late is made up for; any later and the time is written off. */
#define CATCH_UP_MAX (100 * SV_MS)

/* A stream this far behind its clock has stalled, and is given no more until it moves. */
#define BACKLOG_MAX (60 * SV_MS)

#define GLANCE_INTERVAL (15 * SV_MS)
#define GLANCES_TO_TRUST 24
#define STEP_MAX (50 * SV_MS)

#define PACE_WINDOW (250 * SV_MS)
#define SLOW_WINDOWS_MAX 3

/* Whether the device takes sound as fast as it should. */
struct pace {
	struct sv_stream_look window_start;
	unsigned slow_windows; /* in a row */
};

struct sv_playback {
	struct sv_device_handle device;
	bool is_running, is_stalled;
	sv_time period;
	struct sv_card_clock clock;
	double written; /* the position of the next sample */
	double taken;   /* the device's position at the last look */
	struct pace pace;
	struct sv_margin margin;
	struct sv_envelope coarseness; /* how far the position that the device reports lags */
	unsigned glances;
	sv_time last_look, last_glance, last_start;
	struct sv_prng prng;
	struct sv_lag beyond;
	sv_time turn_due;
};

struct sv_playback *sv_playback_open(const struct sv_device_config *config, struct sv_error *err)
{
	struct sv_playback *playback = calloc(1, sizeof *playback);

	if (playback
	            ? sv_device_handle_open(&playback->device, config, SND_PCM_STREAM_PLAYBACK, err)
	            : sv_fail_memory(err))
		return playback;
	sv_playback_close(playback);
	return NULL;
}

void sv_playback_close(struct sv_playback *playback)
{
	if (!playback)
		return;
	sv_device_handle_close(&playback->device);
	free(playback);
}

enum sv_device_news sv_playback_maintain(struct sv_playback *playback)
{
	return sv_device_handle_maintain(&playback->device);
}

struct sv_device_status sv_playback_status(const struct sv_playback *playback)
{
	return sv_device_handle_status(&playback->device);
}

static bool follows_device(const struct sv_playback *playback)
{
	return playback->is_running && sv_stream_has_clock(playback->device.stream);
}

static sv_time runs_dry_at(const struct sv_playback *playback)
{
	return sv_card_clock_when(&playback->clock, playback->written);
}

/* How much the device takes at a time. Glances see only part of a step, and a sound server's steps
 * may be longer than the period that it agreed to. */
static sv_time step_length(const struct sv_playback *playback)
{
	sv_time seen = playback->coarseness.bound, period = playback->period;

	if (playback->glances >= GLANCES_TO_TRUST)
		period = SV_MIN(2 * seen, period);
	return SV_MIN(SV_MAX(seen, period), SV_MAX(period, STEP_MAX));
}

/* A device that moves in steps may fetch a step ahead, so it is given one more. */
static sv_time lead_time(const struct sv_playback *playback)
{
	return playback->margin.value + step_length(playback);
}

static void falter(struct sv_playback *playback, int error)
{
	sv_time now = sv_now(), used = now - playback->turn_due;

	if (sv_stream_is_xrun(error)) {
		sv_device_handle_excuse(&playback->device, used > SV_MARGIN_MAX ? used : 0);
		sv_margin_failed(&playback->margin, used, now);
	}
	sv_device_handle_faltered(&playback->device, error, now);
	playback->is_running = error == 0 && playback->device.stream;
}

static void reset_margin(struct sv_playback *playback)
{
	sv_margin_init(&playback->margin,
	               playback->device.config.is_music ? SV_MARGIN_MUSIC : SV_MARGIN_VOICE,
	               sv_now());
}

static void start_stream(struct sv_playback *playback)
{
	sv_time now = sv_now();

	if (sv_device_handle_adopt(&playback->device, now)) {
		sv_time dry = runs_dry_at(playback);

		playback->period = sv_stream_period(playback->device.stream);
		sv_card_clock_init(&playback->clock, playback->period);
		sv_card_clock_set(&playback->clock, playback->written, dry);
		playback->coarseness = (struct sv_envelope){ 0 };
		playback->glances = 0;
		playback->beyond = (struct sv_lag){ 0 };
	}
	/* A device that fails at once is not tried again at once. */
	if (!playback->device.stream || playback->is_running ||
	    now - playback->last_start < RESTART_INTERVAL)
		return;
	playback->last_start = now;
	playback->taken = 0;
	playback->pace = (struct pace){ 0 };

	int rc = sv_stream_start(playback->device.stream,
	                         (size_t)sv_time_to_samples(lead_time(playback)));

	if (rc < 0) {
		falter(playback, rc);
		return;
	}
	playback->is_running = true;
	playback->is_stalled = false;
	playback->written = sv_stream_transferred(playback->device.stream);
	sv_card_clock_set(&playback->clock, 0, sv_now());
}

void sv_playback_start(struct sv_playback *playback)
{
	reset_margin(playback);
	sv_card_clock_set(&playback->clock, 0, sv_now() + lead_time(playback));
}

/* PipeWire takes at most a few periods in each of its cycles, so where those are long, as in
 * virtual machines, it plays short periods at half speed or less. */
static bool is_too_slow(struct pace *pace, const struct sv_stream_look *look)
{
	sv_time elapsed = look->instant - pace->window_start.instant;
	sv_time played =
		sv_samples_to_time((int64_t)(look->position - pace->window_start.position));

	if (elapsed < PACE_WINDOW)
		return false;
	pace->slow_windows = played < elapsed * 3 / 5 ? pace->slow_windows + 1 : 0;
	pace->window_start = *look;
	return pace->slow_windows > SLOW_WINDOWS_MAX;
}

/* Returns how far the device's position lags the clock, or 0 if that could not be seen. */
static sv_time look_at_device(struct sv_playback *playback)
{
	struct sv_stream_look look;
	int rc = follows_device(playback) ? sv_stream_look(playback->device.stream, &look) : 1;

	if (rc < 0)
		falter(playback, rc);
	if (rc != 0)
		return 0;

	sv_time late = look.instant - sv_card_clock_when(&playback->clock, look.position);

	if (look.position <= playback->taken) {
		playback->is_stalled |= late > BACKLOG_MAX + 2 * playback->clock.period;
		if (playback->is_stalled)
			falter(playback, 0);
		return playback->is_stalled ? 0 : late;
	}
	if (is_too_slow(&playback->pace, &look) &&
	    sv_device_handle_lengthen_period(&playback->device)) {
		playback->is_running = false;
		return 0;
	}
	if (playback->is_stalled)
		sv_card_clock_set(&playback->clock, look.position, look.instant);
	playback->is_stalled = false;
	playback->taken = look.position;
	/* The xruns of a failing card say nothing of it once it is back. */
	if (sv_device_handle_worked(&playback->device, look.instant))
		reset_margin(playback);
	if (!look.is_sharp)
		return 0;
	late = sv_card_clock_observe(&playback->clock, look.position, look.instant);
	sv_lag_observe(&playback->beyond, look.beyond + (look.is_interpolated ? late : 0),
	               look.instant);
	return late;
}

/* Turns can fall in step with the device's periods and always see the same lag, so now and then
 * we look at a random moment between two of them. */
static void glance(struct sv_playback *playback)
{
	sv_time now = sv_now();
	sv_time leisure = playback->turn_due - now - SV_MS / 2;

	if (!follows_device(playback) || leisure <= 0 ||
	    now - playback->last_glance < GLANCE_INTERVAL)
		return;
	sv_sleep_until(now + (sv_time)(sv_prng_unit(&playback->prng) * (double)leisure));
	sv_envelope_add(&playback->coarseness, look_at_device(playback));
	playback->glances = SV_MIN(playback->glances + 1, GLANCES_TO_TRUST);
	playback->last_glance = now;
	playback->clock.period = SV_MAX(playback->period, step_length(playback));
}

static void plan_turn(struct sv_playback *playback)
{
	playback->turn_due = runs_dry_at(playback) - lead_time(playback);
}

struct sv_playback_turn sv_playback_wait(struct sv_playback *playback)
{
	plan_turn(playback);
	glance(playback);
	start_stream(playback);
	plan_turn(playback);
	sv_sleep_until(playback->turn_due);
	if (playback->turn_due - playback->last_look >= LOOK_INTERVAL || playback->taken == 0) {
		playback->last_look = playback->turn_due;
		(void)look_at_device(playback);
	}
	start_stream(playback);
	if (!follows_device(playback) && sv_now() - runs_dry_at(playback) > CATCH_UP_MAX)
		sv_card_clock_set(&playback->clock, playback->written,
		                  sv_now() + lead_time(playback));
	plan_turn(playback);

	sv_time lead = lead_time(playback) + playback->beyond.value;

	atomic_store(&playback->device.latency_us, (unsigned)(lead / SV_US));
	return (struct sv_playback_turn){
		.samples = SV_MIN(TURN_SAMPLES, playback->device.config.block),
		.heard_at = runs_dry_at(playback) + playback->beyond.value,
		.lead = lead,
	};
}

/* Lets the time of samples that no device took pass all the same. */
static void skip(struct sv_playback *playback, double count)
{
	sv_card_clock_set(&playback->clock, playback->written,
	                  sv_card_clock_when(&playback->clock, playback->written + count));
}

void sv_playback_write(struct sv_playback *playback, const float *samples, size_t count)
{
	double end = playback->written + (double)count;

	/* Some plugins notice that they have run dry only when asked. */
	if (sv_now() > runs_dry_at(playback) - SV_MS / 4) {
		(void)look_at_device(playback);
		start_stream(playback);
		end = playback->written + (double)count;
	}
	if (playback->is_running && !playback->is_stalled) {
		int rc = sv_stream_write(playback->device.stream, samples, count);
		sv_time now = sv_now();

		playback->written = sv_stream_transferred(playback->device.stream);
		if (rc < 0)
			falter(playback, rc);
		else if (follows_device(playback))
			sv_margin_held(&playback->margin, now - playback->turn_due, now);
		else
			sv_device_handle_worked(&playback->device, now);
	}
	/* Converting rates rounds by less than this. */
	if (end - playback->written > 8 || !playback->is_running || playback->is_stalled)
		skip(playback, end - playback->written);
}

void sv_playback_drain(struct sv_playback *playback)
{
	static const float silence[TURN_SAMPLES * SV_CHANNELS_MAX];
	sv_time end = runs_dry_at(playback) + playback->beyond.value + playback->clock.period;

	/* Running dry could cut the last of it off, and snd_pcm_drain() can wait for ever. */
	while (sv_now() < end)
		sv_playback_write(playback, silence, sv_playback_wait(playback).samples);
}
