/* Takes the estimated echo from a frame, and turns down what that leaves: the filter's errors, a
 * speaker's distortion, and reverberation longer than the filter.
 *
 * While only the far end talks it goes down to the room's own noise. While the near end talks,
 * which hides a faint echo, it touches only the bands in which echo is likely to prevail. */
#pragma once

#include "dsp/band_filter.h"
#include "dsp/echo/filter.h"
#include "dsp/noise_floor.h"

/* Speakers distort more when loud, so what is left is learnt for each 5 dB of echo. */
#define SV_SUPPRESSOR_LEVELS 12

struct sv_suppressor {
	struct sv_bands bands;
	struct sv_band_filter shaper;
	struct sv_noise_floor noise;
	float played[SV_BANDS_FFT], echo[SV_BANDS_FFT], left[SV_BANDS_FFT];
	float played_power[SV_PARTITIONS + 1][SV_BANDS]; /* the newest first */
	float ringing[SV_BANDS];                         /* the echo's power, slow to fall */
	float tail[SV_BANDS];                            /* its power beyond the filter's end */
	float leak[SV_SUPPRESSOR_LEVELS];                /* the share of `ringing` that is left */
	float likeness;                        /* of what is left to the estimate, from -1 to 1 */
	unsigned mistaken_frames, near_frames; /* for how much longer each is taken to hold */
};

/* `suppressor` starts zeroed. */
void sv_suppressor_init(struct sv_suppressor *suppressor);

/* For a newly found echo. */
void sv_suppressor_reset(struct sv_suppressor *suppressor);

/* Says that the next few estimates may be wrong. */
void sv_suppressor_distrust(struct sv_suppressor *suppressor);

/* Takes every frame that the filter is given. */
void sv_suppressor_play(struct sv_suppressor *suppressor,
                        const float played[static SV_FRAME_SAMPLES]);

/* Cleans `frame` of the `echo` that `filter` estimated. */
void sv_suppressor_run(struct sv_suppressor *suppressor, const struct sv_filter *filter,
                       const float echo[static SV_FRAME_SAMPLES],
                       float frame[static SV_FRAME_SAMPLES]);

/* Takes the frames that hold no echo, to keep up with the noise. */
void sv_suppressor_rest(struct sv_suppressor *suppressor,
                        const float frame[static SV_FRAME_SAMPLES]);
