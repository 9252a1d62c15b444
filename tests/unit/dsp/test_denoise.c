#include "support/check.h"

#include <math.h>
#include <string.h>

#include "base/prng.h"
#include "dsp/denoise.h"
#include "dsp/gain_control.h"
#include "support/babble.h"

#define SAMPLES ((size_t)450 * SV_FRAME_SAMPLES) /* 10.1 s */
#define TALK_SAMPLES ((size_t)7 * SV_SAMPLE_RATE)

static float said[SAMPLES], sent[SAMPLES], other[SAMPLES];

/* Seven seconds of talk, and then only the noise. */
static void compose(float gain, float hiss)
{
	memset(said, 0, sizeof said);
	babble(said, TALK_SAMPLES, 1);
	for (size_t i = 0; i < SAMPLES; i++)
		said[i] *= gain;
	add_hiss(said, SAMPLES, hiss, 2);
}

/* Bursts of noise, ten a second, that die away as a key's does. */
static void add_typing(float peak)
{
	struct sv_prng prng = { 3 };
	double ringing = 0;

	for (size_t i = 0; i < SAMPLES; i++) {
		ringing *= 0.995;
		if (sv_prng_below(&prng, SV_SAMPLE_RATE / 10) == 0)
			ringing = peak * (0.5 + sv_prng_unit(&prng) / 2);
		said[i] += (float)(ringing * (2 * sv_prng_unit(&prng) - 1));
	}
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

static void typing_is_removed_and_does_not_pass_for_speech(void **state)
{
	(void)state;
	compose(0, 1e-4F);
	add_typing(0.03F);
	denoise();
	assert_true(gain_db(0.5, 10) < -25);

	compose(1, 1e-4F);
	add_typing(0.3F);
	denoise();
	assert_float_equal(gain_db(3, 7), 0, 3);
	assert_true(gain_db(7.5, 10) < -25);
}

static void a_crowd_is_not_turned_up(void **state)
{
	(void)state;
	compose(0, 1e-4F);
	for (uint64_t talker = 10; talker < 18; talker++) {
		babble(other, SAMPLES, talker);
		for (size_t i = 0; i < SAMPLES; i++)
			said[i] += 0.03F * other[i];
	}
	denoise();
	for (int second = 0; second < 10; second++)
		assert_true(gain_db(second, second + 1) < 0);
}

static void a_quiet_room_stays_quiet_after_a_faint_talker(void **state)
{
	(void)state;
	compose(0.12F, 1e-5F);
	denoise();
	assert_true(gain_db(4, 7) > 12);
	assert_true(gain_db(7.5, 10) < 1);
}

static void clean_speech_is_only_delayed(void **state)
{
	(void)state;
	compose(1, 1e-5F);
	denoise();
	/* The synthetic voice has an offset, which is rightly removed. Differences have none. */
	for (size_t i = SAMPLES - 1; i > 0; i--) {
		said[i] -= said[i - 1];
		sent[i] -= sent[i - 1];
	}

	const float *late = sent + SV_DENOISE_DELAY;
	float gain = (float)pow(10, (level_db(late, NULL, 4, 6) - level_db(said, NULL, 4, 6)) / 20);

	for (size_t i = 0; i < SAMPLES; i++)
		other[i] = gain * said[i];
	assert_true(level_db(late, other, 4, 6) < level_db(other, NULL, 4, 6) - 20);
}

static void a_constant_offset_changes_nothing(void **state)
{
	(void)state;
	compose(0.12F, 0.001F);
	denoise();
	memcpy(other, sent, sizeof other);
	for (size_t i = 0; i < SAMPLES; i++)
		said[i] += 0.06F;
	denoise();
	assert_true(level_db(sent, other, 0, 10) < level_db(other, NULL, 0, 10) - 40);
}

static void a_shout_after_a_whisper_comes_on_time_and_unclipped(void **state)
{
	const size_t shout = TALK_SAMPLES + 333;
	struct sv_gain_control control;

	(void)state;
	compose(0.1F, 1e-4F);
	for (size_t i = 0; i < SV_SAMPLE_RATE / 4; i++)
		said[shout + i] = 0.9F * cosf((float)i / 10);
	denoise(); /* which may take so pure a tone for noise, but must not clip it */
	sv_gain_control_init(&control);
	for (size_t i = 0; i < SAMPLES; i += SV_FRAME_SAMPLES)
		sv_gain_control_run(&control, said + i, true);
	for (size_t i = 0; i < SAMPLES; i++)
		assert_true(fabsf(said[i]) <= 1);
	assert_true(fabsf(said[shout - 48]) < 0.05F);
	assert_true(said[shout + 3] > 0.5F);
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
		cmocka_unit_test(typing_is_removed_and_does_not_pass_for_speech),
		cmocka_unit_test(a_crowd_is_not_turned_up),
		cmocka_unit_test(a_quiet_room_stays_quiet_after_a_faint_talker),
		cmocka_unit_test(clean_speech_is_only_delayed),
		cmocka_unit_test(a_constant_offset_changes_nothing),
		cmocka_unit_test(a_shout_after_a_whisper_comes_on_time_and_unclipped),
		cmocka_unit_test(muted_frames_stay_silent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
