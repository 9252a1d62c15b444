#include "dsp/echo/canceller.h"

#include <string.h>

/* The share of the path's power that is expected to change in a frame. */
#define STEADY_CHANGE 2e-7F
#define NIMBLE_CHANGE 0.01F
#define SUDDEN_CHANGE 0.05F

/* While the steady filter does well, the nimble one saves work by learning one frame in so many. */
#define NIMBLE_IDLE_INTERVAL 4

#define VOLUME_RATE 0.7F
#define VOLUME_STEP_MIN 0.1F
#define VOLUME_STEP_MAX 0.2F

#define ENERGY_MEMORY 0.8F
#define ENERGY_MIN 1e-12F

/* The nimble filter's error, as a share of the steady one's. */
#define AHEAD 0.8F
#define FAR_AHEAD 0.6F
#define FAR_BEHIND 4

/* Long enough for the finder to show that the path has only moved in time. */
#define LEAD_TO_REPLACE 30

void sv_canceller_reset(struct sv_canceller *canceller, float gain)
{
	sv_filter_reset(&canceller->steady, gain);
	sv_filter_reset(&canceller->nimble, gain);
	sv_distortion_reset(&canceller->distortion);
	canceller->heard_energy = canceller->steady_energy = canceller->nimble_energy = ENERGY_MIN;
	canceller->nimble_lead = 0;
	canceller->has_matched = false;
	canceller->last_echo = 0;
	canceller->interpolator = (struct sv_interpolator){ 0 };
}

void sv_canceller_play(struct sv_canceller *canceller, const struct sv_block_tools *tools,
                       const float played[static SV_HALF_FRAME])
{
	float sounded[SV_HALF_FRAME];

	sv_distortion_apply(&canceller->distortion, tools, played, sounded);
	sv_tilt_into(&canceller->played, SV_BLOCK, sounded);
	sv_excitation_add(&canceller->excitation, tools, canceller->played.samples);
}

void sv_canceller_hear(struct sv_canceller *canceller, const float heard[static SV_HALF_FRAME])
{
	sv_tilt_into(&canceller->heard, SV_BLOCK_HEARD, heard);
}

static void compare(struct sv_canceller *canceller, const float *steady, const float *nimble)
{
	canceller->heard_energy = ENERGY_MEMORY * canceller->heard_energy + ENERGY_MIN;
	canceller->steady_energy = ENERGY_MEMORY * canceller->steady_energy + ENERGY_MIN;
	canceller->nimble_energy = ENERGY_MEMORY * canceller->nimble_energy + ENERGY_MIN;
	for (size_t i = SV_BLOCK_HEARD - SV_HALF_FRAME; i < SV_BLOCK_HEARD; i++) {
		float heard = canceller->heard.samples[i];

		canceller->heard_energy += heard * heard;
		canceller->steady_energy += (heard - steady[i]) * (heard - steady[i]);
		canceller->nimble_energy += (heard - nimble[i]) * (heard - nimble[i]);
	}
}

const struct sv_filter *sv_canceller_best(const struct sv_canceller *canceller)
{
	bool is_nimble = canceller->nimble_energy < AHEAD * canceller->steady_energy;

	return is_nimble ? &canceller->nimble : &canceller->steady;
}

float sv_canceller_share_left(const struct sv_canceller *canceller)
{
	return canceller->steady_energy / canceller->heard_energy;
}

static void replace_loser(struct sv_canceller *canceller)
{
	if (canceller->nimble_energy < FAR_AHEAD * canceller->steady_energy)
		canceller->nimble_lead++;
	else if (canceller->nimble_energy > canceller->steady_energy && canceller->nimble_lead > 0)
		canceller->nimble_lead--;

	if (canceller->nimble_lead > LEAD_TO_REPLACE) {
		canceller->steady = canceller->nimble;
		canceller->steady_energy = canceller->nimble_energy;
		canceller->nimble_lead = 0;
	} else if (canceller->nimble_energy > FAR_BEHIND * canceller->steady_energy) {
		memcpy(canceller->nimble.weights, canceller->steady.weights,
		       sizeof canceller->nimble.weights);
		canceller->nimble_energy = canceller->steady_energy;
		canceller->nimble_lead = 0;
	}
}

/* The commonest change of all is someone turning the volume up. Scaling down is left to learning:
 * any wrong filter looks too loud, and the suppressor needs its size. */
static void follow_volume(struct sv_canceller *canceller, bool is_mistaken, float louder)
{
	canceller->has_matched |= sv_canceller_share_left(canceller) < SV_CANCELLER_MATCHED;
	if (is_mistaken && canceller->has_matched && louder > VOLUME_STEP_MIN)
		sv_filter_scale(&canceller->steady,
		                1 + SV_MIN(VOLUME_RATE * louder, VOLUME_STEP_MAX));
}

struct sv_mismatch sv_canceller_run(struct sv_canceller *canceller,
                                    const struct sv_block_tools *tools, bool is_mistaken,
                                    float echo[static SV_FRAME_SAMPLES])
{
	struct sv_excitation *excitation = &canceller->excitation;
	const float *heard = canceller->heard.samples;
	float steady[SV_BLOCK], nimble[SV_BLOCK], untilted[SV_HALF_FRAME];
	struct sv_innovation of_steady, of_nimble;

	sv_filter_predict(&canceller->steady, excitation, tools, steady);
	sv_filter_predict(&canceller->nimble, excitation, tools, nimble);
	compare(canceller, steady, nimble);

	const struct sv_filter *best = sv_canceller_best(canceller);
	bool is_nimble = best == &canceller->nimble;
	const float *newest = (is_nimble ? nimble : steady) + SV_BLOCK - SV_HALF_FRAME;

	for (size_t i = 0; i < SV_HALF_FRAME; i++)
		untilted[i] = canceller->last_echo = newest[i] + SV_TILT * canceller->last_echo;
	sv_interpolate(&canceller->interpolator, untilted, echo);

	sv_filter_loosen(&canceller->steady, STEADY_CHANGE);
	sv_filter_learn(&canceller->steady, excitation, tools, heard, steady, &of_steady);
	if (is_mistaken || is_nimble || canceller->frames++ % NIMBLE_IDLE_INTERVAL == 0) {
		sv_filter_loosen(&canceller->nimble, is_mistaken ? SUDDEN_CHANGE : NIMBLE_CHANGE);
		sv_filter_learn(&canceller->nimble, excitation, tools, heard, nimble, &of_nimble);
	}
	sv_distortion_learn(&canceller->distortion, &canceller->steady, tools, &of_steady);
	follow_volume(canceller, is_mistaken, of_steady.mismatch.louder);
	replace_loser(canceller);
	return is_nimble ? of_nimble.mismatch : of_steady.mismatch;
}
