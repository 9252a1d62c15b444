/* The Fourier transform of real sound. speexdsp keeps its own private. Never allocates. */
#pragma once

#include "base/base.h"

#define SV_FFT_MAX 4096

/* Four floats, which the compiler keeps in one SIMD register where there is one. */
typedef float sv_lanes __attribute__((vector_size(16), aligned(4), may_alias));
#define SV_LANES 4

/* A transform of `size` samples fills bins 0 to size / 2. */
struct sv_spectrum {
	float re[SV_FFT_MAX / 2 + SV_LANES], im[SV_FFT_MAX / 2 + SV_LANES];
};

struct sv_fft {
	size_t size;
	float cosine[SV_FFT_MAX], sine[SV_FFT_MAX]; /* once round the circle, clockwise */
	struct sv_spectrum work[2];
};

/* `size` is a power of two from 32 to SV_FFT_MAX. */
void sv_fft_init(struct sv_fft *fft, size_t size);

/* Only the inverse is scaled, so that it undoes the forward transform. */
void sv_fft_forward(struct sv_fft *fft, const float *samples, struct sv_spectrum *spectrum);
void sv_fft_inverse(struct sv_fft *fft, const struct sv_spectrum *spectrum, float *samples);

static inline float sv_spectrum_power(const struct sv_spectrum *spectrum, size_t bin)
{
	return spectrum->re[bin] * spectrum->re[bin] + spectrum->im[bin] * spectrum->im[bin];
}
