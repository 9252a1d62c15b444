#include "channel/roaming.h"

#include <sodium.h>

#include "channel/inband.h"

/* The rest is a multiple of the trial. It doubles with each trial's worth of time that proves
 * nothing, in one piece or many, and only a calm spell undoes that: a peer can end a trial or prove
 * an address of its own whenever it likes. */
#define REST_FACTOR_MIN 2
#define REST_FACTOR_MAX 32
#define CALM (30 * SV_SECOND)
#define GUESSES_MAX 128
#define SILENCE_MARGIN (50 * SV_MS)

static void take_route(struct sv_roaming *roaming, const struct sv_path *path, int32_t challenge)
{
	roaming->route = (struct sv_route){ *path, challenge };
	roaming->route_changed = true;
}

static bool on_trial(const struct sv_roaming *roaming)
{
	return roaming->route.challenge != SV_INBAND_NONE;
}

void sv_roaming_start(struct sv_roaming *roaming, const struct sv_path *proved, sv_time tick,
                      sv_time now)
{
	*roaming = (struct sv_roaming){
		.proved = *proved,
		.proved_heard = now,
		.silence = 2 * tick + SILENCE_MARGIN,
		.rest_factor = REST_FACTOR_MIN,
	};
	take_route(roaming, proved, SV_INBAND_NONE);
}

static void begin_trial(struct sv_roaming *roaming, const struct sv_path *path, sv_time length,
                        sv_time now)
{
	uint32_t random;

	randombytes_buf(&random, sizeof random);
	take_route(roaming, path, (int32_t)(random >> (32 - 2 * SV_INBAND_VALUE_BITS)));
	roaming->trial_start = now;
	roaming->trial_end = now + length;
	if (now - roaming->rest_end >= CALM)
		roaming->rest_factor = REST_FACTOR_MIN;
}

static void abandon_trial(struct sv_roaming *roaming, sv_time now)
{
	sv_time spent = SV_MIN(now, roaming->trial_end) - roaming->trial_start;

	roaming->wasted += spent;
	if (roaming->wasted >= roaming->trial_end - roaming->trial_start) {
		roaming->rest_factor = SV_MIN(2 * roaming->rest_factor, REST_FACTOR_MAX);
		roaming->wasted = 0;
		roaming->guesses = 0;
	}
	roaming->rest_end = now + roaming->rest_factor * spent;
	take_route(roaming, &roaming->proved, SV_INBAND_NONE);
}

void sv_roaming_hear(struct sv_roaming *roaming, const struct sv_path *from, sv_time now)
{
	if (sv_path_equal(from, &roaming->proved))
		roaming->proved_heard = now;
}

void sv_roaming_follow(struct sv_roaming *roaming, const struct sv_path *from, sv_time trial_length,
                       sv_time now)
{
	const struct sv_path *current = &roaming->route.path;

	if (on_trial(roaming) && !sv_path_equal(from, current))
		abandon_trial(roaming, now);
	if (!sv_path_equal(from, current)) {
		if (now >= roaming->rest_end && now - roaming->proved_heard >= roaming->silence)
			begin_trial(roaming, from, trial_length, now);
	} else if (!on_trial(roaming) && !sv_address_equal(&from->local, &current->local)) {
		roaming->proved = *from;
		take_route(roaming, from, SV_INBAND_NONE);
	}
}

void sv_roaming_take_proof(struct sv_roaming *roaming, bool high_half, unsigned value)
{
	unsigned shift = high_half ? SV_INBAND_VALUE_BITS : 0;

	if (!on_trial(roaming) || roaming->guesses == GUESSES_MAX)
		return;
	roaming->guesses++;
	roaming->proof &= ~((uint32_t)SV_INBAND_VALUE_MASK << shift);
	roaming->proof |= value << shift;
	if (roaming->proof != (uint32_t)roaming->route.challenge)
		return;
	roaming->proved = roaming->route.path;
	roaming->guesses = 0;
	take_route(roaming, &roaming->proved, SV_INBAND_NONE);
}

sv_time sv_roaming_tick(struct sv_roaming *roaming, sv_time now)
{
	if (on_trial(roaming) && now >= roaming->trial_end)
		abandon_trial(roaming, now);
	return on_trial(roaming) ? roaming->trial_end : SV_NEVER;
}
