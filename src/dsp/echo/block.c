#include "dsp/echo/block.h"

#include <math.h>

#define SPAN (SV_BLOCK - SV_FRAME_SAMPLES)

void sv_block_tools_init(struct sv_block_tools *tools)
{
	*tools = (struct sv_block_tools){ 0 };
	sv_fft_init(&tools->fft, SV_BLOCK);
	for (size_t i = 0; i < SPAN; i++) {
		float weight = (float)(1 - cos(2 * M_PI * ((double)i + 0.5) / SPAN)) / 2;

		tools->window[SV_FRAME_SAMPLES + i] = weight;
		tools->window_energy += weight * weight;
	}
}

void sv_block_analyse(struct sv_block_tools *tools, const float block[static SV_BLOCK],
                      size_t earlier, struct sv_spectrum *spectrum)
{
	float windowed[SV_BLOCK] = { 0 };

	for (size_t i = SV_FRAME_SAMPLES; i < SV_BLOCK; i++)
		windowed[i - earlier] = block[i - earlier] * tools->window[i];
	sv_fft_forward(&tools->fft, windowed, spectrum);
}
