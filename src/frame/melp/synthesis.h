/* Mixed-excitation synthesis, in the frequency domain.
 *
 * Sound is built from short overlapping grains. Each is a pulse train, as harmonics in step with
 * the last grain's, plus noise, both shaped by the envelope. That allows fractional periods and
 * exact gains, has no filter that could ring or run away, and adds no delay. */
#pragma once

#include "base/prng.h"
#include "frame/melp/model.h"

enum {
	SV_MELP_GRAINS = 4, /* in a frame */
	SV_MELP_HOP = SV_MELP_SAMPLES / SV_MELP_GRAINS,
};

/* The speech at one instant. */
struct sv_melp_grain {
	float lsf[SV_MELP_ORDER];
	float magnitudes[SV_MELP_MAGNITUDES];
	float periodic[SV_MELP_BANDS]; /* the share of each band's power that is not noise */
	float pitch;
	float jitter; /* by how much of itself the pitch may stray at random */
	float enhancement;
	float rms;
};

struct sv_melp_phasor {
	float x, y;
};

struct sv_melp_synthesiser {
	struct sv_prng prng;
	float phase, frequency; /* of the fundamental, at the last grain's centre */
	bool pulsed;            /* whether that grain had harmonics */
	struct sv_melp_phasor shape[SV_MELP_LINES_MAX]; /* their phases within a pulse */
	float tail[SV_MELP_HOP];
	float pulse_window[2 * SV_MELP_HOP], noise_window[2 * SV_MELP_HOP];
};

void sv_melp_synthesiser_init(struct sv_melp_synthesiser *synthesiser);

/* Yields the samples from the last grain's centre to this one's. */
void sv_melp_synthesise(struct sv_melp_synthesiser *synthesiser, float samples[static SV_MELP_HOP],
                        const struct sv_melp_grain *grain);
