/* Takes the estimated echo from a frame, and turns down what that leaves: the filter's errors, a
 * speaker's distortion, and reverberation longer than the filter.
 *
 * No threshold tells that residue from the near end's voice in real rooms, so a network does. While
 * it hears only the far end, the sound goes down to the room's own noise. It may never take more
 * than what was played could account for. */
#pragma once

#include "dsp/band_filter.h"
#include "dsp/echo/filter.h"
#include "dsp/network.h"
#include "dsp/noise_floor.h"

struct sv_suppressor {
	struct sv_bands bands;
	struct sv_band_filter band_filter;
	struct sv_noise_floor noise;
	struct sv_features features;
	struct sv_network network;
	float played[SV_BANDS_FFT], echo[SV_BANDS_FFT], left[SV_BANDS_FFT];
	float played_power[SV_PARTITIONS + 1][SV_BANDS]; /* the newest first */
	float ringing[SV_BANDS];                         /* the echo's power, slow to fall */
	float tail[SV_BANDS];                            /* its power beyond the filter's end */
	float leak[SV_BANDS];                            /* the share of `ringing` usually left */
	struct sv_spectrum coherence;                    /* of what is left with the estimate */
	float likeness;    /* how far they are in phase, from -1 to 1 */
	float noise_trust; /* the share of the noise floor that is let through */
	float path_gain;   /* in amplitude, as it was found */

	/* For how much longer the estimate is taken to be wrong, the timing to be unknown, and the
	 * near end to be speaking. */
	unsigned mistaken_frames, distrusted_frames, near_frames;
};

/* `suppressor` starts zeroed. */
void sv_suppressor_init(struct sv_suppressor *suppressor);

/* For a newly found echo. */
void sv_suppressor_reset(struct sv_suppressor *suppressor, float path_gain);

/* Says that the next few estimates may be wrong. */
void sv_suppressor_distrust(struct sv_suppressor *suppressor);

/* Takes every frame that the filter is given. */
void sv_suppressor_play(struct sv_suppressor *suppressor, const float played[static SV_HALF_FRAME]);

/* Cleans `frame` of the `echo` that `filter` estimated. */
void sv_suppressor_run(struct sv_suppressor *suppressor, const struct sv_filter *filter,
                       const float echo[static SV_FRAME_SAMPLES],
                       float frame[static SV_FRAME_SAMPLES]);

/* Takes the frames that hold no echo, to keep up with the noise. */
void sv_suppressor_rest(struct sv_suppressor *suppressor,
                        const float frame[static SV_FRAME_SAMPLES]);
