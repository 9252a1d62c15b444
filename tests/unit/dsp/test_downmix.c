#include <math.h>

#include "base/prng.h"
#include "dsp/downmix.h"
#include "support/check.h"

enum {
	RATE = 16000,
	FRAMES = RATE,
	CHANNELS_MAX = 6
};

#define VOICE_RMS (0.5 / M_SQRT2)

static float sound[FRAMES * CHANNELS_MAX];

static float tone(size_t frame, double hertz)
{
	return (float)(0.5 * sin(2 * M_PI * hertz * (double)frame / RATE));
}

/* The level of `hertz` in a stretch of the mix, as a share of the tone's. */
static double share_of(double hertz, size_t from, size_t to)
{
	double sum = 0;

	for (size_t i = from; i < to; i++)
		sum += sound[i] * tone(i, hertz);
	return fabs(sum) / (double)(to - from) / (VOICE_RMS * VOICE_RMS);
}

static void mix(unsigned channels)
{
	static struct sv_downmix downmix;

	sv_downmix_init(&downmix, channels, RATE);
	sv_downmix(&downmix, sound, sound, FRAMES);
}

static void a_voice_keeps_its_level_wherever_it_is(void **state)
{
	static const struct {
		unsigned channels;
		float gains[CHANNELS_MAX];
	} layouts[] = {
		{ 1, { 1 } },     { 2, { 1, 1 } },     { 2, { 0, 1 } },
		{ 2, { 1, -1 } }, { 2, { 1, -0.7f } }, { 6, { 0, 0, 1 } },
	};
	struct sv_prng prng = { 1 };

	(void)state;
	for (size_t l = 0; l < SV_COUNT(layouts); l++) {
		unsigned channels = layouts[l].channels;

		for (size_t i = 0; i < (size_t)FRAMES * channels; i++)
			sound[i] = tone(i / channels, 500) * layouts[l].gains[i % channels] +
			           (float)(sv_prng_unit(&prng) - 0.5) * 0.01f;
		mix(channels);
		assert_float_equal(share_of(500, 0, 256), 1, 0.05);
		assert_float_equal(share_of(500, 0, FRAMES), 1, 0.05);
	}
}

static void two_speakers_on_a_channel_each_are_both_heard(void **state)
{
	(void)state;
	for (size_t i = 0; i < FRAMES; i++) {
		sound[2 * i] = i < FRAMES / 2 ? tone(i, 500) : 0;
		sound[2 * i + 1] = i < FRAMES / 2 ? 0 : tone(i, 750);
	}
	mix(2);
	assert_in_range(lround(100 * share_of(500, 0, FRAMES / 2)), 70, 105);
	assert_in_range(lround(100 * share_of(750, FRAMES / 2, FRAMES)), 70, 105);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_voice_keeps_its_level_wherever_it_is),
		cmocka_unit_test(two_speakers_on_a_channel_each_are_both_heard),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
