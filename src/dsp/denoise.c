#include "dsp/denoise.h"

#include <math.h>
#include <speex/speex_preprocess.h>
#include <stdlib.h>

/* speexdsp delays by one of its blocks, so they are short. */
#define BLOCK SV_DENOISE_DELAY

struct sv_denoise {
	SpeexPreprocessState *state;
};

struct sv_denoise *sv_denoise_create(void)
{
	struct sv_denoise *denoise = calloc(1, sizeof *denoise);

	if (denoise)
		denoise->state = speex_preprocess_state_init(BLOCK, SV_SAMPLE_RATE);
	return denoise;
}

void sv_denoise_destroy(struct sv_denoise *denoise)
{
	if (denoise)
		speex_preprocess_state_destroy(denoise->state);
	free(denoise);
}

void sv_denoise_run(struct sv_denoise *denoise, float frame[static SV_FRAME_SAMPLES])
{
	for (float *block = frame; block < frame + SV_FRAME_SAMPLES; block += BLOCK) {
		spx_int16_t pcm[BLOCK];

		for (size_t i = 0; i < BLOCK; i++)
			pcm[i] = (spx_int16_t)lrintf(SV_CLAMP(block[i], -1.0F, 1.0F) * INT16_MAX);
		speex_preprocess_run(denoise->state, pcm);
		for (size_t i = 0; i < BLOCK; i++)
			block[i] = (float)pcm[i] / INT16_MAX;
	}
}
