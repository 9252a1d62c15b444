#include "dsp/echo/canceller.h"

#include <math.h>

#include "dsp/bands.h"

#define TILT 0.9F
#define NEWEST (SV_BLOCK - SV_FRAME_SAMPLES)

/* The share of the path's power that is expected to change in a frame. */
#define STEADY_CHANGE 3e-7F
#define NIMBLE_CHANGE 3e-4F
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
	canceller->heard_energy = canceller->steady_energy = canceller->nimble_energy = ENERGY_MIN;
	canceller->nimble_lead = 0;
	canceller->has_matched = false;
	canceller->last_echo = 0;
}

static void tilt_into(float block[static SV_BLOCK], float *last, const float *frame)
{
	sv_slide_in(block, SV_BLOCK, frame);
	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++) {
		block[NEWEST + i] -= TILT * *last;
		*last = frame[i];
	}
}

void sv_canceller_play(struct sv_canceller *canceller, struct sv_block_tools *tools,
                       const float played[static SV_FRAME_SAMPLES])
{
	tilt_into(canceller->played, &canceller->last_played, played);
	sv_excitation_add(&canceller->excitation, tools, canceller->played);
}

void sv_canceller_hear(struct sv_canceller *canceller, const float heard[static SV_FRAME_SAMPLES])
{
	tilt_into(canceller->heard, &canceller->last_heard, heard);
}

static void compare(struct sv_canceller *canceller, const float *steady, const float *nimble)
{
	canceller->heard_energy = ENERGY_MEMORY * canceller->heard_energy + ENERGY_MIN;
	canceller->steady_energy = ENERGY_MEMORY * canceller->steady_energy + ENERGY_MIN;
	canceller->nimble_energy = ENERGY_MEMORY * canceller->nimble_energy + ENERGY_MIN;
	for (size_t i = NEWEST; i < SV_BLOCK; i++) {
		float heard = canceller->heard[i];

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

struct sv_mismatch sv_canceller_run(struct sv_canceller *canceller, struct sv_block_tools *tools,
                                    bool is_mistaken, float echo[static SV_FRAME_SAMPLES])
{
	const struct sv_excitation *excitation = &canceller->excitation;
	float steady[SV_BLOCK], nimble[SV_BLOCK];

	sv_filter_predict(&canceller->steady, excitation, tools, steady);
	sv_filter_predict(&canceller->nimble, excitation, tools, nimble);
	compare(canceller, steady, nimble);

	const float *best = sv_canceller_best(canceller) == &canceller->steady ? steady : nimble;

	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
		echo[i] = canceller->last_echo = best[NEWEST + i] + TILT * canceller->last_echo;

	sv_filter_loosen(&canceller->steady, STEADY_CHANGE);

	struct sv_mismatch of_steady =
		sv_filter_learn(&canceller->steady, excitation, tools, canceller->heard, steady);
	struct sv_mismatch of_nimble = { 0 };

	if (is_mistaken || best == nimble || canceller->frames++ % NIMBLE_IDLE_INTERVAL == 0) {
		sv_filter_loosen(&canceller->nimble, is_mistaken ? SUDDEN_CHANGE : NIMBLE_CHANGE);
		of_nimble = sv_filter_learn(&canceller->nimble, excitation, tools, canceller->heard,
		                            nimble);
	}

	/* The commonest change of all is someone turning the volume up. Scaling down is left to
	 * learning: any wrong filter looks too loud, and the suppressor needs its size. */
	canceller->has_matched |= sv_canceller_share_left(canceller) < SV_CANCELLER_MATCHED;
	if (is_mistaken && canceller->has_matched && of_steady.louder > VOLUME_STEP_MIN)
		sv_filter_scale(&canceller->steady,
		                1 + SV_MIN(VOLUME_RATE * of_steady.louder, VOLUME_STEP_MAX));
	replace_loser(canceller);
	return best == steady ? of_steady : of_nimble;
}
