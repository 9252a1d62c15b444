#include "dsp/resample.h"

#include <speex/speex_resampler.h>
#include <stdlib.h>
#include <string.h>

/* speexdsp counts in 32 bits. */
#define BLOCK_MAX ((size_t)1 << 20)

struct sv_resampler {
	SpeexResamplerState *speex; /* NULL when the rates are equal */
	unsigned from_rate, to_rate;
};

static bool is_usable(unsigned rate)
{
	return rate >= SV_RESAMPLE_RATE_MIN && rate <= SV_RESAMPLE_RATE_MAX;
}

struct sv_resampler *sv_resampler_new(unsigned from_rate, unsigned to_rate,
                                      enum sv_resample_quality quality, struct sv_error *err)
{
	static const int speex_quality[] = {
		[SV_RESAMPLE_SHORT] = 1,
		[SV_RESAMPLE_QUICK] = 2,
		[SV_RESAMPLE_VOICE] = 3,
		[SV_RESAMPLE_BEST] = 8,
	};

	if (!is_usable(from_rate) || !is_usable(to_rate)) {
		sv_error_set(err, SV_EXIT_FAILURE, "use a sample rate from 1 to 768 kHz",
		             "cannot convert sound from %u Hz to %u Hz", from_rate, to_rate);
		return NULL;
	}

	struct sv_resampler *resampler = malloc(sizeof *resampler);

	if (resampler) {
		*resampler = (struct sv_resampler){ .from_rate = from_rate, .to_rate = to_rate };
		if (from_rate == to_rate)
			return resampler;
		resampler->speex =
			speex_resampler_init(1, from_rate, to_rate, speex_quality[quality], NULL);
		if (resampler->speex)
			return resampler;
	}
	free(resampler);
	(void)sv_fail_memory(err);
	return NULL;
}

void sv_resampler_free(struct sv_resampler *resampler)
{
	if (resampler && resampler->speex) {
		speex_resampler_reset_mem(resampler->speex);
		speex_resampler_destroy(resampler->speex);
	}
	free(resampler);
}

size_t sv_resample(struct sv_resampler *resampler, const float *in, size_t *in_count, float *out,
                   size_t out_capacity)
{
	size_t taken = 0, written = 0;

	if (!resampler->speex) {
		*in_count = SV_MIN(*in_count, out_capacity);
		if (*in_count)
			memcpy(out, in, *in_count * sizeof *out);
		return *in_count;
	}
	while (taken < *in_count && written < out_capacity) {
		spx_uint32_t take = (spx_uint32_t)SV_MIN(*in_count - taken, BLOCK_MAX);
		spx_uint32_t write = (spx_uint32_t)SV_MIN(out_capacity - written, BLOCK_MAX);

		speex_resampler_process_float(resampler->speex, 0, in + taken, &take, out + written,
		                              &write);
		taken += take;
		written += write;
	}
	*in_count = taken;
	return written;
}

size_t sv_resampler_room(const struct sv_resampler *resampler, size_t in_count)
{
	return (size_t)((uint64_t)in_count * resampler->to_rate / resampler->from_rate) + 2;
}

size_t sv_resampler_delay(const struct sv_resampler *resampler)
{
	return resampler->speex ? (size_t)speex_resampler_get_output_latency(resampler->speex) : 0;
}

void sv_resampler_reset(struct sv_resampler *resampler)
{
	if (resampler->speex)
		speex_resampler_reset_mem(resampler->speex);
}
