/* Estimates the echo in each frame, with two filters. The steady one is precise and unmoved by
 * talk; the nimble one follows a room that changes. Whichever leaves less is used, and one that
 * stays far behind is replaced by the other. */
#pragma once

#include "dsp/echo/filter.h"

/* A filter that leaves less than this share of the microphone's energy has the path right. */
#define SV_CANCELLER_MATCHED 0.1F

struct sv_canceller {
	struct sv_excitation excitation;
	struct sv_filter steady, nimble;

	/* Speech is tilted flat first, or its bass would leak into every other bin. */
	float played[SV_BLOCK], heard[SV_BLOCK];
	float last_played, last_heard, last_echo;

	/* Recent energy: of the microphone, and of what each filter leaves of it. */
	float heard_energy, steady_energy, nimble_energy;
	unsigned frames;
	unsigned nimble_lead; /* frames for which it has been far ahead */
	bool has_matched;     /* the steady filter, at some time */
};

/* Forgets the path, and expects one of about this gain in amplitude. */
void sv_canceller_reset(struct sv_canceller *canceller, float gain);

/* Each takes every frame of its signal, in order. */
void sv_canceller_play(struct sv_canceller *canceller, struct sv_block_tools *tools,
                       const float played[static SV_FRAME_SAMPLES]);
void sv_canceller_hear(struct sv_canceller *canceller, const float heard[static SV_FRAME_SAMPLES]);

/* Estimates the echo in the newest frame, and then learns from it. `is_mistaken` says that the
 * estimates have lately been plainly wrong. */
struct sv_mismatch sv_canceller_run(struct sv_canceller *canceller, struct sv_block_tools *tools,
                                    bool is_mistaken, float echo[static SV_FRAME_SAMPLES]);

/* The filter whose estimate is being used. */
const struct sv_filter *sv_canceller_best(const struct sv_canceller *canceller);

/* The share of the microphone's recent energy that the steady filter leaves. */
float sv_canceller_share_left(const struct sv_canceller *canceller);
