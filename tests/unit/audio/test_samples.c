#include "support/check.h"

#include <math.h>

#include "audio/samples.h"
#include "base/prng.h"

#define COUNT 500

static void known_values_have_their_bytes(void **state)
{
	static const struct {
		snd_pcm_format_t format;
		float sample;
		const char *hex;
	} cases[] = {
		{ SND_PCM_FORMAT_S16_LE, 0.5F, "0040" },
		{ SND_PCM_FORMAT_S16_BE, -0.5F, "c000" },
		{ SND_PCM_FORMAT_S16_LE, 3, "ff7f" },
		{ SND_PCM_FORMAT_S16_LE, NAN, "0000" },
		{ SND_PCM_FORMAT_S24_3LE, -1, "000080" },
		{ SND_PCM_FORMAT_S24_LE, 0.5F, "00004000" },
		{ SND_PCM_FORMAT_S32_LE, 1, "ffffff7f" },
		{ SND_PCM_FORMAT_U8, 0, "80" },
		{ SND_PCM_FORMAT_FLOAT_BE, -2, "bf800000" },
	};

	(void)state;
	for (size_t i = 0; i < SV_COUNT(cases); i++) {
		uint8_t wanted[SV_SAMPLE_BYTES_MAX], bytes[SV_SAMPLE_BYTES_MAX];
		size_t size = from_hex(wanted, sizeof wanted, cases[i].hex);

		sv_samples_encode(cases[i].format, &cases[i].sample, 1, bytes);
		assert_memory_equal(bytes, wanted, size);
	}
}

static void any_bytes_decode_within_full_scale_and_come_back(void **state)
{
	struct sv_prng prng = { 1 };
	snd_pcm_format_t format;

	(void)state;
	for (size_t n = 0; (format = sv_samples_format(n)) != SND_PCM_FORMAT_UNKNOWN; n++) {
		uint8_t bytes[COUNT * SV_SAMPLE_BYTES_MAX];
		float samples[COUNT], back[COUNT];

		sv_prng_fill(&prng, bytes, sizeof bytes);
		sv_samples_decode(format, bytes, samples, COUNT);
		sv_samples_encode(format, samples, COUNT, bytes);
		sv_samples_decode(format, bytes, back, COUNT);
		for (size_t i = 0; i < COUNT; i++)
			assert_true(fabsf(samples[i]) <= 1 && back[i] == samples[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(known_values_have_their_bytes),
		cmocka_unit_test(any_bytes_decode_within_full_scale_and_come_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
