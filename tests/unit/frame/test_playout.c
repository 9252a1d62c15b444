/* Whole calls on a simulated clock. Delays are from a packet's sending to its playing. */
#include "support/check.h"

#include <math.h>
#include <string.h>

#include "support/tones.h"
#include "support/voice_sim.h"

enum {
	SECOND = SV_SAMPLE_RATE,
	SPEECH_SAMPLES = 128 * SV_FRAME_SAMPLES,
	HEARD_SECONDS = 30,
	TONE_PERIOD = 216, /* divides a frame, so that canned packets join up */
};

static float speech[SPEECH_SAMPLES], tone[TONE_PERIOD], heard[HEARD_SECONDS * SECOND];

static int set_up(void **state)
{
	(void)state;
	sim_make_speech(speech, SPEECH_SAMPLES);
	tone_make(tone, TONE_PERIOD, 1.0 / TONE_PERIOD, 0.2);
	return 0;
}

static struct sim_scene scene_of(double seconds)
{
	return (struct sim_scene){
		.format = SV_VOICE_FORMAT_DEFAULT,
		.seconds = seconds,
		.seed = 1,
		.network.delay_ms = 10,
		.speech = speech,
		.speech_samples = SPEECH_SAMPLES,
		.is_canned = true,
		.heard = seconds <= HEARD_SECONDS ? heard : NULL,
	};
}

/* A tone leaves no pause to hide anything in. */
static struct sim_scene with_tone(struct sim_scene scene)
{
	scene.speech = tone;
	scene.speech_samples = TONE_PERIOD;
	return scene;
}

static void expect_delay(const struct sim_outcome *outcome, int from, int to, double low,
                         double high)
{
	for (int second = from; second < to; second++)
		if (!(outcome->delay_ms[second] >= low && outcome->delay_ms[second] <= high))
			fail_msg("the delay in second %d is %.1f ms", second,
			         outcome->delay_ms[second]);
}

static unsigned concealed(const struct sim_outcome *outcome, int from, int to)
{
	unsigned sum = 0;

	for (int second = from; second < to; second++)
		sum += outcome->concealed[second];
	return sum;
}

static const float *heard_at(double seconds)
{
	return heard + (size_t)(seconds * SECOND);
}

static void expect_normal(const struct sim_outcome *outcome, int from, int to)
{
	expect_delay(outcome, from, to, 10, 14);
	assert_int_equal(concealed(outcome, from, to), 0);
	assert_true(sound_rms(heard_at(from), (size_t)(to - from) * SECOND) > 0.03);
}

static void a_clean_link_gets_no_buffer_to_speak_of(void **state)
{
	(void)state;
	static const struct sv_voice_format formats[] = {
		{ SV_CODEC_OPUS, 90, 1 }, { SV_CODEC_OPUS, 17, 8 }, { SV_CODEC_OPUS, 360, 3 },
		{ SV_CODEC_MELP, 7, 1 },  { SV_CODEC_MELP, 7, 4 },
	};

	for (size_t i = 0; i < 2 * SV_COUNT(formats); i++) {
		struct sim_scene scene = scene_of(6);

		scene.format = formats[i / 2];
		scene.is_version_1 = i % 2;

		const struct sim_outcome *outcome = sim_run(&scene);

		expect_normal(outcome, 4, 6);
		assert_int_equal(
			outcome->stats.late + outcome->stats.lost + outcome->stats.concealed, 0);
	}
}

static void duplicates_change_nothing(void **state)
{
	(void)state;
	struct sim_scene scene = scene_of(8);
	uint64_t received = sim_run(&scene)->stats.received;

	scene.network.duplicate = 0.5;

	const struct sim_outcome *outcome = sim_run(&scene);

	expect_normal(outcome, 4, 8);
	assert_int_equal(outcome->stats.received, received);
	assert_int_equal(outcome->stats.late, 0);
}

static void the_wait_follows_the_jitter_up_and_down(void **state)
{
	(void)state;
	struct sim_scene scene = scene_of(80);

	scene.format = (struct sv_voice_format){ SV_CODEC_OPUS, 45, 1 };
	scene.spell = (struct sim_span){ 10, 40 };
	scene.spell_network = (struct sim_network){ .delay_ms = 10, .jitter_ms = 15 };

	const struct sim_outcome *outcome = sim_run(&scene);

	expect_delay(outcome, 15, 40, 45, 110);
	assert_in_range(concealed(outcome, 15, 40), 0, 11); /* 1 % */
	expect_delay(outcome, 70, 80, 10, 20);
}

static void one_mishap_does_not_raise_the_wait(void **state)
{
	(void)state;
	struct sim_scene scenes[] = { scene_of(12), scene_of(12) };

	scenes[0].stall = scenes[1].spell = (struct sim_span){ 4, 4.1 };
	scenes[1].spell_network.loss = 1;
	for (size_t i = 0; i < SV_COUNT(scenes); i++)
		expect_normal(sim_run(&scenes[i]), 7, 12);
}

static void protection_follows_the_loss(void **state)
{
	(void)state;
	static const struct {
		struct sim_network network;
		unsigned frames_per_packet;
		double delay_max_ms, unrepaired_max; /* the latter as a share of the loss */
	} links[] = {
		{ { .loss = 0.02 }, 1, 27, 0.25 },
		{ { .loss = 0.15 }, 1, 58, 0.2 },
		{ { .loss = 0.3 }, 1, 58, 0.25 },
		{ { .loss = 0.1 }, 2, 112, 0.3 },
		{ { .loss = 0.05, .burst = 2, .jitter_ms = 20 }, 1, 115, 0.6 },
	};

	for (size_t i = 0; i < SV_COUNT(links); i++) {
		struct sim_scene scene = scene_of(25);

		scene.is_canned = false;
		scene.network = links[i].network;
		scene.format.frames_per_packet = links[i].frames_per_packet;

		const struct sim_outcome *outcome = sim_run(&scene);
		double loss = links[i].network.loss, frames = 20 / sv_seconds(SV_FRAME_NS);

		expect_delay(outcome, 8, 25, 20, links[i].delay_max_ms);
		assert_in_range(concealed(outcome, 5, 25), 0,
		                links[i].unrepaired_max * loss * frames);
		assert_float_equal(outcome->reported_loss, loss, 0.02 + 0.3 * loss);
	}
}

static void loss_that_nothing_can_repair_is_not_waited_for(void **state)
{
	(void)state;
	struct sim_scene scene = scene_of(15);

	scene.format = (struct sv_voice_format){ SV_CODEC_MELP, 7, 1 };
	scene.is_version_1 = true;
	scene.network.loss = 0.1;
	expect_delay(sim_run(&scene), 4, 15, 10, 14);
}

static void a_short_backlog_is_heard_and_shed_within_3_s(void **state)
{
	(void)state;
	struct sim_scene scenes[] = { scene_of(11), with_tone(scene_of(11)) };

	for (size_t i = 0; i < SV_COUNT(scenes); i++) {
		scenes[i].stall = (struct sim_span){ 4.4, 5 };

		const struct sim_outcome *outcome = sim_run(&scenes[i]);

		expect_delay(outcome, 8, 11, 10, 20);
		assert_int_equal(concealed(outcome, 6, 11), 0);
		assert_true(outcome->stats.decoded + 2 >= outcome->stats.received);
	}
	/* Twenty periods of the tone at a time keep their pitch and level as the backlog goes. */
	for (int tenth = 52; tenth < 70; tenth++)
		assert_true(tone_amplitude(heard_at(tenth / 10.0), (size_t)20 * TONE_PERIOD,
		                           1.0 / TONE_PERIOD) > 0.18);
}

static void no_speech_is_lost_to_a_stall_of_up_to_a_second_and_a_half(void **state)
{
	(void)state;
	for (int stall_ms = 80; stall_ms < 1500; stall_ms *= 2) {
		struct sim_scene scene = scene_of(10);

		scene.stall = (struct sim_span){ 3.1, 3.1 + stall_ms / 1000.0 };

		const struct sim_outcome *outcome = sim_run(&scene);

		assert_true(outcome->stats.decoded + 2 >= outcome->stats.received);
		expect_normal(outcome, 8, 10);
	}
}

static void nor_to_one_that_ends_in_reverse_order(void **state)
{
	(void)state;
	static float trace_ms[4000];

	for (size_t start = 1200; start < 1209; start++) {
		struct sim_scene scene = scene_of(10);

		memset(trace_ms, 0, sizeof trace_ms);
		for (size_t step = 0; step < 54; step++) /* the later, the sooner */
			trace_ms[start + step] = 2.55F * (float)(54 - step);
		scene.trace_ms = trace_ms;
		scene.trace_len = SV_COUNT(trace_ms);

		const struct sim_outcome *outcome = sim_run(&scene);

		assert_true(outcome->stats.decoded + 2 >= outcome->stats.received);
		expect_normal(outcome, 8, 10);
	}
}

static void a_dead_link_shows_as_loss(void **state)
{
	(void)state;
	struct sim_scene scene = scene_of(6);

	scene.spell = (struct sim_span){ 3, 6 };
	scene.spell_network.loss = 1;

	struct sv_playout_stats stats = sim_run(&scene)->stats;

	assert_true(stats.loss == 1);
	assert_in_range(stats.lost, stats.received - 3, stats.received + 3);
}

static void all_is_normal_a_second_after_a_long_interruption(void **state)
{
	(void)state;
	struct sim_scene scenes[] = { scene_of(14), scene_of(14), scene_of(14), scene_of(14),
		                      scene_of(14) };

	scenes[0].stall = scenes[1].sender_stopped = scenes[2].sender_frozen =
		scenes[3].receiver_stopped = scenes[4].spell = (struct sim_span){ 4, 9 };
	scenes[4].spell_network.loss = 1;
	for (size_t i = 0; i < SV_COUNT(scenes); i++) {
		const struct sim_outcome *outcome = sim_run(&scenes[i]);

		expect_normal(outcome, 10, 14);
		assert_true(outcome->reported_loss == 0);
	}
}

static void a_new_route_is_followed_either_way(void **state)
{
	(void)state;
	for (int step_ms = 10; step_ms <= 270; step_ms *= 3) {
		struct sim_scene scene = scene_of(18);

		scene.spell = (struct sim_span){ 4, 10 };
		scene.spell_network.delay_ms = 10 + step_ms;

		const struct sim_outcome *outcome = sim_run(&scene);

		expect_delay(outcome, 7, 10, 10 + step_ms, 14 + step_ms);
		assert_in_range(concealed(outcome, 4, 10), 0, 6 + step_ms / 22);
		expect_normal(outcome, 14, 18);
	}
}

static void a_peer_that_is_gone_fades_out(void **state)
{
	(void)state;
	struct sim_scene scene = with_tone(scene_of(4));

	scene.sender_stopped = (struct sim_span){ 2, 4 };
	sim_run(&scene);
	assert_true(sound_rms(heard_at(2.02), SV_FRAME_SAMPLES) > 0.05);
	assert_true(sound_roughness(heard_at(1), (size_t)2 * SECOND) < 0.01);
	assert_true(sound_rms(heard_at(2.3), SECOND) == 0);
}

static void clocks_1000_ppm_apart_cause_no_click_and_no_creep(void **state)
{
	(void)state;
	static const double ppm[] = { -1000, -100, 100, 1000 };

	for (size_t i = 0; i < SV_COUNT(ppm); i++) {
		struct sim_scene scene = with_tone(scene_of(20));

		scene.sender_ppm = ppm[i];
		scene.is_canned = false;

		const struct sim_outcome *outcome = sim_run(&scene);

		expect_normal(outcome, 4, 20);
		assert_int_equal(outcome->stats.late, 0);
		assert_float_equal(outcome->stats.drift_ppm, ppm[i], 30);
		assert_true(sound_roughness(heard_at(4), (size_t)16 * SECOND) < 0.002);
	}
}

static void the_last_counters_play_like_the_first(void **state)
{
	(void)state;
	struct sim_scene scene = scene_of(6);

	scene.format.frames_per_packet = 8;
	scene.is_version_1 = true;
	scene.first_counter = UINT32_MAX - 34;
	expect_normal(sim_run(&scene), 4, 6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_clean_link_gets_no_buffer_to_speak_of),
		cmocka_unit_test(duplicates_change_nothing),
		cmocka_unit_test(the_wait_follows_the_jitter_up_and_down),
		cmocka_unit_test(one_mishap_does_not_raise_the_wait),
		cmocka_unit_test(protection_follows_the_loss),
		cmocka_unit_test(loss_that_nothing_can_repair_is_not_waited_for),
		cmocka_unit_test(a_short_backlog_is_heard_and_shed_within_3_s),
		cmocka_unit_test(no_speech_is_lost_to_a_stall_of_up_to_a_second_and_a_half),
		cmocka_unit_test(nor_to_one_that_ends_in_reverse_order),
		cmocka_unit_test(a_dead_link_shows_as_loss),
		cmocka_unit_test(all_is_normal_a_second_after_a_long_interruption),
		cmocka_unit_test(a_new_route_is_followed_either_way),
		cmocka_unit_test(a_peer_that_is_gone_fades_out),
		cmocka_unit_test(clocks_1000_ppm_apart_cause_no_click_and_no_creep),
		cmocka_unit_test(the_last_counters_play_like_the_first),
	};

	return cmocka_run_group_tests(tests, set_up, NULL);
}
