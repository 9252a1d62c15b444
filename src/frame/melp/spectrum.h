/* Measures how loud each line of the speech is: the target that the encoder tries to match. */
#pragma once

#include "dsp/fft.h"
#include "frame/melp/envelope.h"

enum {
	SV_MELP_FFT_SIZE = 512,
};

/* The error of a spectrum is the sum over lines of weight times squared difference in loudness.
 * The loudness is scaled so that silence would have an error of 1. */
struct sv_melp_target {
	struct sv_melp_lines lines;
	float loudness[SV_MELP_LINES_MAX];
	float weight[SV_MELP_LINES_MAX];
};

/* Cuts out the middle `length` samples, at most the span, with a Hann window. */
void sv_melp_window(float windowed[static SV_MELP_SPAN], const float span[static SV_MELP_SPAN],
                    float length);

/* Each line takes all the power that lies nearer to it than to its neighbours. `fft` is of
 * SV_MELP_FFT_SIZE. */
void sv_melp_target_measure(struct sv_melp_target *target, const struct sv_fft *fft,
                            const float windowed[static SV_MELP_SPAN], float pitch);
