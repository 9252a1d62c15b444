#include "frame/melp/pitch.h"

#include "frame/melp/lanes.h"

#define RESIDUAL_SHARE 0.5f   /* of a lag's score: formants fool the speech, noise the residual */
#define CONTINUITY_BONUS 0.2f /* for staying near the last frame's pitch */
#define CONTINUITY_REACH 0.25f
#define UNUSUAL_PENALTY 0.08f /* for each factor of e away from the speaker's usual pitch */
#define DOUBLING_SHARE 0.85f  /* of the best score, at which a fraction of its lag wins */
#define EXACT 0.97f           /* a correlation at which it wins whatever was expected */
#define CLEARLY_VOICED 0.8f
#define USUAL_RATE 0.1f

enum {
	WINDOW = 144,
	LAGS = SV_MELP_PITCH_MAX + 1,
};

/* Where the earlier of two windows `lag` apart starts, if together they are centred. */
static int window_start(int lag)
{
	return (SV_MELP_SPAN - WINDOW - lag) / 2;
}

static float normalise(float product, float energy, float other_energy)
{
	return product / sqrtf(SV_MAX(energy * other_energy, 0) + 1e-6f);
}

struct sv_melp_period sv_melp_pitch_refine(const float span[static SV_MELP_SPAN], float pitch)
{
	int lag = (int)lrintf(pitch);
	const float *early = span + window_start(lag);

	if (sv_dot(early, early + lag - 1, WINDOW) > sv_dot(early, early + lag + 1, WINDOW))
		lag--;

	/* The blend of the windows at lag and lag + 1 that best matches the early one. */
	const float *near = early + lag, *far = near + 1;
	float to_near = sv_dot(early, near, WINDOW), to_far = sv_dot(early, far, WINDOW);
	float near_energy = sv_dot(near, near, WINDOW), far_energy = sv_dot(far, far, WINDOW);
	float cross = sv_dot(near, far, WINDOW);
	float divisor = to_far * (near_energy - cross) + to_near * (far_energy - cross);
	float part = divisor > 0 ? (to_far * near_energy - to_near * cross) / divisor : 0.5f;

	part = SV_CLAMP(part, 0, 1);

	float rest = 1 - part;
	float energy =
		rest * rest * near_energy + 2 * rest * part * cross + part * part * far_energy;

	return (struct sv_melp_period){
		.pitch = SV_CLAMP((float)lag + part, SV_MELP_PITCH_MIN, SV_MELP_PITCH_MAX),
		.strength = normalise(rest * to_near + part * to_far, sv_dot(early, early, WINDOW),
		                      energy),
	};
}

static void add_correlations(float scores[static LAGS], const float span[static SV_MELP_SPAN],
                             float share)
{
	double energy[SV_MELP_SPAN + 1] = { 0 }; /* of all samples before each */

	for (int n = 0; n < SV_MELP_SPAN; n++)
		energy[n + 1] = energy[n] + span[n] * span[n];
	for (int lag = SV_MELP_PITCH_MIN; lag < LAGS; lag++) {
		int early = window_start(lag), late = early + lag;

		scores[lag] += share * normalise(sv_dot(span + early, span + late, WINDOW),
		                                 (float)(energy[early + WINDOW] - energy[early]),
		                                 (float)(energy[late + WINDOW] - energy[late]));
	}
}

static void add_expectations(float scores[static LAGS], const struct sv_melp_pitch_tracker *tracker)
{
	const struct sv_melp_period *last = &tracker->last;

	for (int lag = SV_MELP_PITCH_MIN; lag < LAGS; lag++) {
		float reach = CONTINUITY_REACH * last->pitch,
		      distance = fabsf((float)lag - last->pitch);

		if (distance < reach)
			scores[lag] += CONTINUITY_BONUS * last->strength * last->strength *
			               (1 - distance / reach);
		if (tracker->usual > 0)
			scores[lag] -= UNUSUAL_PENALTY * fabsf(logf((float)lag / tracker->usual));
	}
}

static int best_between(const float scores[static LAGS], int low, int high)
{
	int best = SV_MAX(low, SV_MELP_PITCH_MIN);

	for (int lag = best + 1; lag <= high && lag < LAGS; lag++)
		if (scores[lag] > scores[best])
			best = lag;
	return best;
}

/* A signal that repeats after one period also repeats after several. */
static int undo_doubling(const float scores[static LAGS], const float correlations[static LAGS],
                         int lag)
{
	for (int periods = (lag + 1) / SV_MELP_PITCH_MIN; periods > 1; periods--) {
		int fraction = (lag + periods / 2) / periods;
		int shorter = best_between(correlations, fraction - 1, fraction + 1);

		if (scores[shorter] > DOUBLING_SHARE * scores[lag] || correlations[shorter] > EXACT)
			return shorter;
	}
	return lag;
}

struct sv_melp_period sv_melp_pitch_track(struct sv_melp_pitch_tracker *tracker,
                                          const float speech[static SV_MELP_SPAN],
                                          const float residual[static SV_MELP_SPAN])
{
	float correlations[LAGS] = { 0 }, scores[LAGS];

	add_correlations(correlations, speech, 1 - RESIDUAL_SHARE);
	add_correlations(correlations, residual, RESIDUAL_SHARE);
	memcpy(scores, correlations, sizeof(scores));
	add_expectations(scores, tracker);

	int lag = undo_doubling(scores, correlations, best_between(scores, 0, LAGS));
	struct sv_melp_period period = sv_melp_pitch_refine(speech, (float)lag);

	if (correlations[lag] > CLEARLY_VOICED) {
		float usual = tracker->usual > 0 ? tracker->usual : period.pitch;

		tracker->usual = usual * powf(period.pitch / usual, USUAL_RATE);
	}
	tracker->last = (struct sv_melp_period){ period.pitch, SV_MAX(correlations[lag], 0) };
	return period;
}
