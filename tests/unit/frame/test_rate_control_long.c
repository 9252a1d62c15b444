/* Whole calls through a simulated bottleneck, which appears after 3 s. */
#include "support/check.h"

#include "base/prng.h"
#include "support/voice_sim.h"

enum {
	SPEECH_SAMPLES = 128 * SV_FRAME_SAMPLES,
	NARROWS_AT = 3,
	TRACE_STEPS = 4000,
};

static float speech[SPEECH_SAMPLES];

static int set_up(void **state)
{
	(void)state;
	sim_make_speech(speech, SPEECH_SAMPLES);
	return 0;
}

static struct sim_scene scene_of(double seconds, double kbit_per_s)
{
	return (struct sim_scene){
		.format = SV_VOICE_FORMAT_DEFAULT,
		.seconds = seconds,
		.seed = 1,
		.network = { .delay_ms = 10, .jitter_ms = 0.3 },
		.spell = { NARROWS_AT, kbit_per_s > 0 ? seconds : 0 },
		.spell_network = { .delay_ms = 10,
		                   .jitter_ms = 0.3,
		                   .kbit_per_s = kbit_per_s,
		                   .queue_ms = 1000 },
		.speech = speech,
		.speech_samples = SPEECH_SAMPLES,
		.is_canned = true,
	};
}

static void expect_rungs(const struct sim_outcome *outcome, int from, int to, unsigned highest,
                         unsigned lowest)
{
	for (int second = from; second < to; second++)
		assert_in_range(outcome->rung[second], highest, lowest);
}

static void expect_no_queue(const struct sim_outcome *outcome, int from, int to)
{
	for (int second = from; second < to; second++)
		assert_in_range(outcome->queue_ms[second], 0, 99);
}

static void the_call_soon_fits_a_narrow_link(void **state)
{
	(void)state;
	static const struct {
		double kbit_per_s;
		int seconds;
		unsigned rung;
	} links[] = { { 45, 1, 2 }, { 32, 2, 3 }, { 12, 5, 5 }, { 9, 8, 6 } };

	for (size_t i = 0; i < 3 * SV_COUNT(links); i++) {
		int settled = NARROWS_AT + links[i / 3].seconds;
		struct sim_scene scene = scene_of(settled + 4, links[i / 3].kbit_per_s);

		scene.spell_network.queue_ms = i % 3 == 1 ? 100 : 1000;
		scene.spell_network.is_one_way = i % 3 == 2;

		const struct sim_outcome *outcome = sim_run(&scene);

		expect_no_queue(outcome, settled, settled + 4);
		expect_rungs(outcome, settled + 1, settled + 4, links[i / 3].rung,
		             links[i / 3].rung);
		assert_int_equal(outcome->concealed[settled + 3], 0);
	}
}

static void it_comes_back_up_when_the_link_widens(void **state)
{
	(void)state;
	for (int half_seconds = 4; half_seconds < 14; half_seconds += 3) {
		struct sim_scene scene = scene_of(28, 12);

		scene.spell.to = NARROWS_AT + half_seconds / 2.0;

		const struct sim_outcome *outcome = sim_run(&scene);

		expect_rungs(outcome, 25, 28, 0, 0);
		assert_in_range(outcome->delay_ms[27], 10, 16);
	}
}

static void probes_of_a_link_that_stays_narrow_grow_rare(void **state)
{
	(void)state;
	struct sim_scene scene = scene_of(70, 32);
	int disturbed = 0;

	scene.spell.from = 0; /* so that nothing shows how slow it is */

	const struct sim_outcome *outcome = sim_run(&scene);

	for (int second = 3; second < 70; second++) {
		assert_in_range(outcome->queue_ms[second], 0, 200);
		disturbed += outcome->queue_ms[second] > 0 && outcome->queue_ms[second - 1] == 0;
	}
	assert_int_equal(disturbed, 3); /* after 8, 16 and 32 s */
}

static void a_named_codec_is_kept(void **state)
{
	(void)state;
	struct sim_scene scene = scene_of(16, 9.5);

	assert_int_equal(sim_run(&scene)->stats.format.codec, SV_CODEC_MELP);
	scene.keeps_codec = true;

	struct sv_voice_format format = sim_run(&scene)->stats.format;

	assert_int_equal(format.codec, SV_CODEC_OPUS);
	assert_int_equal(format.frames_per_packet, 8);
}

/* As on a cellular link: packets wait for chances to be sent, which come in fits and starts. */
static void make_stalls(float trace_ms[static TRACE_STEPS])
{
	struct sv_prng prng = { 7 };

	for (size_t step = 0, left = 0; step < TRACE_STEPS; step++, left--) {
		if (left == 0)
			left = 1 + sv_prng_below(&prng, sv_prng_below(&prng, 40) ? 50 : 400);
		trace_ms[step] = 2.5F * (float)left;
	}
}

static void nothing_else_steps_it_down(void **state)
{
	(void)state;
	static float stalls[TRACE_STEPS];
	struct sim_scene scenes[7];

	for (size_t i = 0; i < SV_COUNT(scenes); i++)
		scenes[i] = scene_of(20, 0);
	make_stalls(stalls);
	scenes[0].network.jitter_ms = 30;
	scenes[1].network = (struct sim_network){ .jitter_ms = 20, .loss = 0.05, .burst = 2 };
	scenes[2].network.loss = 0.4;
	scenes[3].sender_ppm = -3000;
	scenes[4].trace_ms = stalls;
	scenes[4].trace_len = TRACE_STEPS;
	scenes[5].spell = scenes[6].spell = (struct sim_span){ 5, 15 };
	scenes[5].spell_network.delay_ms = 150;
	scenes[6].spell_network.jitter_ms = 30;
	for (size_t i = 0; i < SV_COUNT(scenes); i++)
		expect_rungs(sim_run(&scenes[i]), 0, 20, 0, 0);
}

static void a_bulk_flow_does_not_push_it_to_the_bottom(void **state)
{
	(void)state;
	for (int queue_ms = 100; queue_ms < 1000; queue_ms *= 3) {
		struct sim_scene scene = scene_of(40, 1000);

		scene.spell_network.queue_ms = queue_ms;
		scene.spell_network.rival_kbit = 120;

		const struct sim_outcome *outcome = sim_run(&scene);

		expect_rungs(outcome, 0, 15, 0, SV_RUNGS - 2);
		expect_rungs(outcome, 15, 40, 0, 4);
	}
}

static void speech_changes_neither_sizes_nor_timing(void **state)
{
	(void)state;
	static const float silence[1];
	static float noise[SPEECH_SAMPLES];
	struct sv_prng prng = { 3 };
	struct sim_scene scene = scene_of(9, 20);

	for (size_t i = 0; i < SPEECH_SAMPLES; i++)
		noise[i] = (float)sv_prng_unit(&prng) - 0.5F;
	scene.is_canned = false;
	scene.spell.to = 6;
	scene.network.loss = scene.spell_network.loss = 0.05;

	const struct sim_outcome *outcome = sim_run(&scene);
	uint64_t digest = outcome->sizes_digest;

	assert_true(outcome->rung[5] > outcome->rung[0]);
	scene.speech = noise;
	assert_int_equal(sim_run(&scene)->sizes_digest, digest);
	scene.speech = silence;
	scene.speech_samples = SV_COUNT(silence);
	assert_int_equal(sim_run(&scene)->sizes_digest, digest);
}

static void a_version_1_sender_keeps_its_rate_and_the_receiver_knows_what_would_fit(void **state)
{
	(void)state;
	struct sim_scene scene = scene_of(25, 32);

	scene.is_version_1 = true;

	const struct sim_outcome *outcome = sim_run(&scene);

	expect_rungs(outcome, 0, 25, 0, 0);
	assert_int_equal(outcome->stats.rung, 3);
	scene.spell.to = 6;
	assert_int_equal(sim_run(&scene)->stats.rung, 0);
	scene.seconds = 5.9;
	assert_in_range(sim_run(&scene)->stats.queue, 900 * SV_MS, 1100 * SV_MS);
}

static void low_rates_are_protected_from_loss(void **state)
{
	(void)state;
	static const struct sv_voice_format formats[] = {
		{ SV_CODEC_OPUS, 30, 1 },
		{ SV_CODEC_OPUS, 17, 1 },
		{ SV_CODEC_MELP, 7, 1 },
		{ SV_CODEC_MELP, 7, 2 },
	};

	for (size_t i = 0; i < SV_COUNT(formats); i++) {
		struct sim_scene scene = scene_of(20, 0);

		scene.format = formats[i];
		scene.network.loss = 0.15;
		scene.is_canned = false;

		struct sv_playout_stats stats = sim_run(&scene)->stats;

		assert_true(stats.recovered > 2 * stats.concealed);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_call_soon_fits_a_narrow_link),
		cmocka_unit_test(it_comes_back_up_when_the_link_widens),
		cmocka_unit_test(probes_of_a_link_that_stays_narrow_grow_rare),
		cmocka_unit_test(a_named_codec_is_kept),
		cmocka_unit_test(nothing_else_steps_it_down),
		cmocka_unit_test(a_bulk_flow_does_not_push_it_to_the_bottom),
		cmocka_unit_test(speech_changes_neither_sizes_nor_timing),
		cmocka_unit_test(
			a_version_1_sender_keeps_its_rate_and_the_receiver_knows_what_would_fit),
		cmocka_unit_test(low_rates_are_protected_from_loss),
	};

	return cmocka_run_group_tests(tests, set_up, NULL);
}
