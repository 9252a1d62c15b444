/* Estimates the echo in each frame, with two filters. The steady one is precise and unmoved by
 * talk; the nimble one follows a room that changes. Whichever leaves less is used, and one that
 * stays far behind is replaced by the other. */
#pragma once

#include "dsp/echo/distortion.h"

/* A filter that leaves less than this share of the microphone's energy has the path right. */
#define SV_CANCELLER_MATCHED 0.1F

struct sv_canceller {
	struct sv_excitation excitation;
	struct sv_filter steady, nimble;

	struct sv_distortion distortion;
	struct sv_tilted_block played, heard;
	float last_echo;
	struct sv_interpolator interpolator;

	/* Recent energy: of the microphone, and of what each filter leaves of it. */
	float heard_energy, steady_energy, nimble_energy;
	unsigned frames;
	unsigned nimble_lead; /* frames for which it has been far ahead */
	bool has_matched;     /* the steady filter, at some time */
};

/* Forgets the path, and expects one of about this gain in amplitude. */
void sv_canceller_reset(struct sv_canceller *canceller, float gain);

/* Each takes every frame of its signal, in order: `heard` from sv_decimate, and `played`
 * SV_BLOCK_UNHEARD samples ahead of that. */
void sv_canceller_play(struct sv_canceller *canceller, const struct sv_block_tools *tools,
                       const float played[static SV_HALF_FRAME]);
void sv_canceller_hear(struct sv_canceller *canceller, const float heard[static SV_HALF_FRAME]);

/* Estimates the echo in the newest frame, and then learns from it. `is_mistaken` says that the
 * estimates have lately been plainly wrong. */
struct sv_mismatch sv_canceller_run(struct sv_canceller *canceller,
                                    const struct sv_block_tools *tools, bool is_mistaken,
                                    float echo[static SV_FRAME_SAMPLES]);

/* The filter whose estimate is being used. */
const struct sv_filter *sv_canceller_best(const struct sv_canceller *canceller);

/* The share of the microphone's recent energy that the steady filter leaves. */
float sv_canceller_share_left(const struct sv_canceller *canceller);
