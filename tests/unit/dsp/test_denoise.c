#include "support/check.h"

#include <math.h>
#include <string.h>

#include "dsp/denoise.h"
#include "support/babble.h"

#define SAMPLES ((size_t)450 * SV_FRAME_SAMPLES) /* 10.1 s */
#define TALK_SAMPLES ((size_t)7 * SV_SAMPLE_RATE)

static float said[SAMPLES], sent[SAMPLES];

/* Seven seconds of talk, and then only the noise. */
static void compose(float gain, float hiss)
{
	memset(said, 0, sizeof said);
	babble(said, TALK_SAMPLES, 1);
	for (size_t i = 0; i < SAMPLES; i++)
		said[i] *= gain;
	add_hiss(said, SAMPLES, hiss, 2);
}

static void denoise(void)
{
	struct sv_denoise *denoiser = sv_denoise_new();

	assert_non_null(denoiser);
	memcpy(sent, said, sizeof sent);
	for (size_t i = 0; i < SAMPLES; i += SV_FRAME_SAMPLES)
		sv_denoise_run(denoiser, sent + i);
	sv_denoise_free(denoiser);
	for (size_t i = 0; i < SAMPLES; i++)
		assert_true(fabsf(sent[i]) <= 1);
}

static double gain_db(double from, double to)
{
	return level_db(sent, NULL, from, to) - level_db(said, NULL, from, to);
}

static void noise_falls_and_speech_stays(void **state)
{
	(void)state;
	compose(1, 0.01F);
	denoise();
	assert_float_equal(gain_db(3, 7), 0, 3);
	assert_true(gain_db(7.5, 10) < gain_db(3, 7) - 15);
}

static void faint_and_loud_talkers_come_out_alike(void **state)
{
	static const float gains[] = { 0.12F, 1, 2.5F };

	(void)state;
	for (size_t i = 0; i < SV_COUNT(gains); i++) {
		compose(gains[i], 1e-4F);
		denoise();
		assert_float_equal(level_db(sent, NULL, 4, 7), -24, 4);
	}
}

static void noise_alone_is_not_turned_up(void **state)
{
	(void)state;
	compose(0, 0.002F);
	denoise();
	assert_true(gain_db(3, 10) < -15);
}

static void a_shout_after_a_whisper_comes_at_once_and_unclipped(void **state)
{
	const size_t shout = TALK_SAMPLES + 333;

	(void)state;
	compose(0.1F, 1e-4F);
	for (size_t i = 0; i < SV_SAMPLE_RATE / 4; i++)
		said[shout + i] = 0.9F * cosf((float)i / 10);
	denoise();
	assert_true(fabsf(sent[shout - 1]) < 0.01F);
	assert_true(sent[shout + 3] > 0.5F);
}

static void muted_frames_stay_silent(void **state)
{
	const size_t from = (size_t)100 * SV_FRAME_SAMPLES, count = (size_t)100 * SV_FRAME_SAMPLES;

	(void)state;
	compose(1, 0.01F);
	memset(said + from, 0, count * sizeof *said);
	denoise();
	assert_memory_equal(sent + from, said + from, count * sizeof *said);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(noise_falls_and_speech_stays),
		cmocka_unit_test(faint_and_loud_talkers_come_out_alike),
		cmocka_unit_test(noise_alone_is_not_turned_up),
		cmocka_unit_test(a_shout_after_a_whisper_comes_at_once_and_unclipped),
		cmocka_unit_test(muted_frames_stay_silent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
