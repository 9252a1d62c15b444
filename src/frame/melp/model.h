/* What a MELP frame says about the speech, and the sizes that all parts of the coder share.
 *
 * Inside the coder samples are on the 16-bit scale, frequencies are in radians a sample and a pitch
 * is a period in samples. A frame describes the instant at its end, its reference point. */
#pragma once

#include <math.h>

#include "frame/melp/melp.h"

#define SV_MELP_FULL_SCALE 32768.0f
#define SV_MELP_PI 3.14159265358979f
#define SV_MELP_HZ (2 * SV_MELP_PI / SV_MELP_RATE) /* one hertz, in radians a sample */

enum {
	SV_MELP_ORDER = 10,      /* of the all-pole envelope */
	SV_MELP_MAGNITUDES = 10, /* the lowest harmonics, which get a correction of their own */
	SV_MELP_BANDS = 5,
	SV_MELP_PITCH_MIN = 20,
	SV_MELP_PITCH_MAX = 160,
	SV_MELP_PITCH_UNVOICED = 80, /* sets the spacing of lines where there is no pitch */
	SV_MELP_LINES_MAX = SV_MELP_PITCH_MAX / 2,

	/* The analysis sees this many samples, half on each side of the reference point. */
	SV_MELP_SPAN = 2 * SV_MELP_DELAY,
};

struct sv_melp_model {
	float lsf[SV_MELP_ORDER];             /* line spectral frequencies, ascending */
	float magnitudes[SV_MELP_MAGNITUDES]; /* factors on the loudness of harmonics */
	float middle_gain, gain;              /* dB: half a frame before the point, and at it */
	float pitch;
	bool voiced[SV_MELP_BANDS]; /* if the lowest band is not, none is and there is no pitch */
	bool aperiodic;
	float enhancement; /* its strength: not sent, but set by the decoder */
};

/* Spectra are described by lines at the multiples of the pitch frequency. This many fit. */
static inline int sv_melp_line_count(float pitch)
{
	return (int)(pitch / 2 - 0.25f);
}

/* Where a voicing band begins, in hertz. Band SV_MELP_BANDS begins where the last one ends. */
static inline float sv_melp_band_edge(int band)
{
	return band < 2 ? 500.0f * (float)band : 1000.0f * (float)(band - 1);
}
