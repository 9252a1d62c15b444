/* The Fourier transform of real sound. speexdsp keeps its own private. Never allocates. */
#pragma once

#include "base/base.h"

#define SV_FFT_MAX 2048

/* A transform of `size` samples fills bins 0 to size / 2. The rest pads to a whole vector. */
struct sv_spectrum {
	float re[SV_FFT_MAX / 2 + 16], im[SV_FFT_MAX / 2 + 16];
};

struct sv_fft {
	size_t size;
	float cosine[SV_FFT_MAX / 4 + 1], sine[SV_FFT_MAX / 4 + 1]; /* a quarter turn, clockwise */
	struct sv_fft_twiddles {
		float re[SV_FFT_MAX / 8], im[SV_FFT_MAX / 8];
	} twiddles[3];
};

/* `size` is a power of two from 32 to SV_FFT_MAX. */
void sv_fft_init(struct sv_fft *fft, size_t size);

/* Only the inverse is scaled, so that it undoes the forward transform. */
void sv_fft_forward(const struct sv_fft *fft, const float *samples, struct sv_spectrum *spectrum);
void sv_fft_inverse(const struct sv_fft *fft, const struct sv_spectrum *spectrum, float *samples);

static inline float sv_spectrum_power(const struct sv_spectrum *spectrum, size_t bin)
{
	return spectrum->re[bin] * spectrum->re[bin] + spectrum->im[bin] * spectrum->im[bin];
}
