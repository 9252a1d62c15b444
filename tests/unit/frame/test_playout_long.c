/* Apart from the other calls, so that slow builds can leave it out. */
#include "support/check.h"

#include "support/voice_sim.h"

/* It passes 65,536 packets twice. Left alone, the clocks would part by 720 ms. */
static void an_hour_at_200_ppm_does_not_creep(void **state)
{
	(void)state;
	static float speech[128 * SV_FRAME_SAMPLES];
	const struct sim_scene scene = {
		.format = { SV_CODEC_OPUS, SV_OPUS_BYTES_MIN, 1 },
		.seconds = 3600,
		.seed = 1,
		.sender_ppm = 200,
		.network = { .delay_ms = 10, .jitter_ms = 0.1 },
		.speech = speech,
		.speech_samples = SV_COUNT(speech),
		.is_canned = true,
	};

	sim_make_speech(speech, SV_COUNT(speech));

	const struct sim_outcome *outcome = sim_run(&scene);

	for (size_t second = 10; second < 3600; second++)
		assert_true(outcome->delay_ms[second] >= 11 && outcome->delay_ms[second] <= 13);
	assert_int_equal(outcome->stats.concealed, 0);
	assert_true(outcome->stats.stretched + outcome->stats.shortened < 10 * SV_MS);
	assert_float_equal(outcome->stats.drift_ppm, 200, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_hour_at_200_ppm_does_not_creep),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
