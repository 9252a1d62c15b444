#include "dsp/echo/half_rate.h"

#include "dsp/bands.h"
#include "dsp/vector.h"

/* One side of an equiripple half-band filter, which finds the sample midway between two others. */
static const float taps[SV_HALF_DELAY] = { 0.6285918F, -0.1891565F, 0.0920980F, -0.0475247F,
	                                   0.0233583F, -0.0102303F, 0.0036797F, -0.0009209F };

/* For each of a frame's samples, the value between it and the next. */
SV_WIDE static void find_midpoints(const float *samples, float midpoints[static SV_HALF_FRAME])
{
	SV_SIMD
	for (size_t i = 0; i < SV_HALF_FRAME; i++) {
		float sum = 0;

		SV_UNROLLED
		for (size_t tap = 0; tap < SV_HALF_DELAY; tap++)
			sum += taps[tap] * (*(samples + i - tap) + samples[i + 1 + tap]);
		midpoints[i] = sum;
	}
}

void sv_decimate(struct sv_decimator *decimator, const float frame[static SV_FRAME_SAMPLES],
                 float half[static SV_HALF_FRAME])
{
	float even[SV_HALF_FRAME], odd[SV_HALF_FRAME];

	SV_SIMD
	for (size_t i = 0; i < SV_HALF_FRAME; i++) {
		even[i] = frame[2 * i];
		odd[i] = frame[2 * i + 1];
	}
	sv_slide_in(decimator->even, SV_COUNT(decimator->even), even, SV_HALF_FRAME);
	sv_slide_in(decimator->odd, SV_COUNT(decimator->odd), odd, SV_HALF_FRAME);
	find_midpoints(decimator->odd + SV_HALF_DELAY - 1, half);
	SV_SIMD
	for (size_t i = 0; i < SV_HALF_FRAME; i++)
		half[i] = (half[i] + decimator->even[SV_HALF_DELAY + i]) / 2;
}

void sv_interpolate(struct sv_interpolator *interpolator, const float half[static SV_HALF_FRAME],
                    float frame[static SV_FRAME_SAMPLES])
{
	const float *even = interpolator->recent + SV_HALF_DELAY;
	float odd[SV_HALF_FRAME];

	sv_slide_in(interpolator->recent, SV_COUNT(interpolator->recent), half, SV_HALF_FRAME);
	find_midpoints(even, odd);
	SV_SIMD
	for (size_t i = 0; i < SV_HALF_FRAME; i++) {
		frame[2 * i] = even[i];
		frame[2 * i + 1] = odd[i];
	}
}
