#include "dsp/echo/block.h"

#include <math.h>

#include "dsp/bands.h"
#include "dsp/vector.h"

#define SPAN (SV_BLOCK_HEARD - SV_HALF_FRAME)

void sv_block_tools_init(struct sv_block_tools *tools)
{
	*tools = (struct sv_block_tools){ 0 };
	sv_fft_init(&tools->fft, SV_BLOCK);
	for (size_t i = 0; i < SPAN; i++) {
		float weight = (float)(1 - cos(2 * M_PI * ((double)i + 0.5) / SPAN)) / 2;

		tools->window[SV_HALF_FRAME + i] = weight;
		tools->window_energy += weight * weight;
	}
}

void sv_block_analyse(const struct sv_block_tools *tools, const float block[static SV_BLOCK],
                      size_t earlier, struct sv_spectrum *spectrum)
{
	float windowed[SV_BLOCK];

	SV_SIMD
	for (size_t i = 0; i < SV_BLOCK; i++)
		windowed[i] = block[i] * tools->window[i + earlier];
	sv_fft_forward(&tools->fft, windowed, spectrum);
}

SV_WIDE static void add_product(struct sv_spectrum *restrict sum, const struct sv_spectrum *played,
                                const struct sv_spectrum *path)
{
	SV_SIMD
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++) {
		sum->re[bin] += played->re[bin] * path->re[bin] - played->im[bin] * path->im[bin];
		sum->im[bin] += played->re[bin] * path->im[bin] + played->im[bin] * path->re[bin];
	}
}

void sv_block_add_product(struct sv_spectrum *sum, const struct sv_spectrum *played,
                          const struct sv_spectrum *path)
{
	add_product(sum, played, path);
}

float sv_block_dot(const struct sv_spectrum *one, const struct sv_spectrum *other)
{
	float sum = 0;

	SV_SIMD_SUM(sum)
	for (size_t bin = 0; bin < SV_BLOCK_BINS; bin++)
		sum += one->re[bin] * other->re[bin] + one->im[bin] * other->im[bin];
	return sum;
}

void sv_tilt_into(struct sv_tilted_block *block, size_t length,
                  const float frame[static SV_HALF_FRAME])
{
	float tilted[SV_HALF_FRAME];

	tilted[0] = frame[0] - SV_TILT * block->last;
	SV_SIMD
	for (size_t i = 1; i < SV_HALF_FRAME; i++)
		tilted[i] = frame[i] - SV_TILT * frame[i - 1];
	block->last = frame[SV_HALF_FRAME - 1];
	sv_slide_in(block->samples, length, tilted, SV_HALF_FRAME);
}
