#include "made_up_time.h"

#include "support/check.h"

#include <math.h>
#include <stdlib.h>

#include "audio/margin.h"
#include "audio/playback.h"
#include "support/test_card.h"

#define TONE_HZ 400
#define TONE_SAMPLES (SV_SAMPLE_RATE / TONE_HZ)
#define TONE_LEVEL 0.5

struct bench {
	struct test_card card;
	struct sv_playback *playback;
	sv_time epoch;
	double rate;
	size_t position, channels, block;
};

/* Of one stretch of playing. */
struct findings {
	sv_time from, to;
	sv_time wait_max; /* from a turn until its sound is said to be heard */
	uint64_t xruns;
	unsigned lost, back;
	size_t samples;
};

static struct bench start_as(const struct sv_device_config *config, const char *settings,
                             double rate)
{
	struct bench bench = { test_card_install(settings), .epoch = sv_now(), .rate = rate,
		               .channels = config->channels, .block = config->block };
	struct sv_error err;

	made_up.oversleep_max = 100 * SV_US;
	bench.playback = sv_playback_open(config, &err);
	if (!bench.playback)
		fail_msg("%s: %s", settings, err.cause);
	sv_playback_start(bench.playback);
	return bench;
}

static struct bench start(const char *name, const char *settings, double rate)
{
	return start_as(FOR_VOICE(name), settings, rate);
}

/* The tone is on the last channel alone, which is the one that the card's tape keeps. */
static struct findings play_for(struct bench *bench, double seconds)
{
	struct findings found = { .from = sv_now() };
	uint64_t xruns = sv_playback_status(bench->playback).xruns;
	float tone[2 * (SV_DEVICE_BLOCK_MAX + TONE_SAMPLES)] = { 0 };

	for (size_t i = 0; i < SV_COUNT(tone) / 2; i++)
		tone[(i + 1) * bench->channels - 1] =
			(float)(TONE_LEVEL * sin(2 * M_PI * TONE_HZ * (double)i / SV_SAMPLE_RATE));
	while ((found.to = sv_now()) < found.from + (sv_time)(seconds * SV_SECOND)) {
		struct sv_playback_turn turn = sv_playback_wait(bench->playback);

		found.wait_max = SV_MAX(found.wait_max, turn.heard_at - sv_now());
		sv_playback_write(bench->playback,
		                  tone + bench->position % TONE_SAMPLES * bench->channels,
		                  bench->block);
		bench->position += bench->block;
		found.samples += bench->block;

		enum sv_device_news news = sv_playback_maintain(bench->playback);

		found.lost += news == SV_DEVICE_LOST;
		found.back += news == SV_DEVICE_BACK;
	}
	found.xruns = sv_playback_status(bench->playback).xruns - xruns;
	return found;
}

static size_t tape_index(const struct bench *bench, sv_time instant)
{
	return (size_t)(sv_seconds(instant - bench->epoch) * bench->rate);
}

/* At the right pitch and level, and with no click. */
static void assert_played_tone(const struct bench *bench, struct findings found)
{
	const int16_t *tape = bench->card.speaker;
	double turn = 2 * cos(2 * M_PI * TONE_HZ / bench->rate);
	int peak = 0;

	assert_int_equal(found.xruns, 0);
	for (size_t i = tape_index(bench, found.from); i < tape_index(bench, found.to); i++) {
		if (fabs(tape[i] - turn * tape[i - 1] + tape[i - 2]) > 4)
			fail_msg("the tone breaks at %.4f s", (double)i / bench->rate);
		peak = SV_MAX(peak, tape[i]);
	}
	assert_float_equal(peak / 32768.0, TONE_LEVEL, 0.01);
}

static void every_card_plays_the_same_tone(void **state)
{
	static const struct {
		const char *settings;
		double rate, wait_ms;
	} cards[] = {
		{ "", 48000, 3.3 },
		{ "rate 44100 channels 2 format S32_LE", 44100, 4 },
		{ "rate 96000 channels 2 format S24_3LE", 96000, 4 },
		{ "rate 16000 channels 6 format S24_LE", 16000, 5 },
		{ "channels 2 planar 1", 48000, 3.3 },
		{ "period_min 2048", 48000, 3.3 },
		{ "period_min 64 power_of_two 1 bursts 1", 48000, 6.5 },
		{ "period_min 2048 power_of_two 1 bursts 1", 48000, 50 },
		{ "ppm 1000", 48048, 3.5 },
		{ "ppm -1000", 47952, 3.5 },
	};

	(void)state;
	for (size_t i = 0; i < SV_COUNT(cards); i++) {
		struct bench bench = start(TEST_CARD, cards[i].settings, cards[i].rate);
		struct findings first = play_for(&bench, 9), found = play_for(&bench, 2);

		print_message("card { %s }\n", cards[i].settings);
		assert_int_equal(first.xruns, 0);
		assert_played_tone(&bench, found);
		assert_in_range(found.wait_max, SV_MARGIN_VOICE / 2, cards[i].wait_ms * SV_MS);
		sv_playback_close(bench.playback);
	}
}

static void sound_is_heard_when_it_is_said_to_be(void **state)
{
	struct bench bench = start(TEST_CARD, "rate 44100 ppm 300", 44100 * 1.0003);
	float click[SV_DEVICE_BLOCK_MAX] = { [500] = 1 };

	(void)state;
	play_for(&bench, 6);

	sv_time due = sv_playback_wait(bench.playback).heard_at + sv_samples_to_time(500);
	size_t expected = tape_index(&bench, due), loudest = expected;

	sv_playback_write(bench.playback, click, SV_DEVICE_BLOCK_MAX);
	sv_playback_drain(bench.playback);
	assert_true(sv_now() > due);
	for (size_t i = expected - 200; i < expected + 200; i++)
		if (bench.card.speaker[i] > bench.card.speaker[loudest])
			loudest = i;
	assert_true(bench.card.speaker[loudest] > 10000);
	assert_in_range(loudest, expected - 5, expected + 5);
	sv_playback_close(bench.playback);
}

static void the_buffer_grows_on_a_slow_machine_and_shrinks_again(void **state)
{
	struct bench bench = start(TEST_CARD, "", 48000);

	(void)state;
	made_up.oversleep_max = 12 * SV_MS;
	assert_in_range(play_for(&bench, 3).xruns, 1, 8);
	assert_played_tone(&bench, play_for(&bench, 30));
	assert_in_range(sv_playback_status(bench.playback).latency, 12 * SV_MS, 20 * SV_MS);

	made_up.oversleep_max = 100 * SV_US;
	assert_int_equal(play_for(&bench, 30).xruns, 0);
	assert_true(play_for(&bench, 1).wait_max < SV_MARGIN_VOICE + SV_MS / 2);
	sv_playback_close(bench.playback);
}

static void a_stopped_process_costs_one_xrun_and_no_delay(void **state)
{
	struct bench bench = start(TEST_CARD, "", 48000);

	(void)state;
	play_for(&bench, 1);
	made_up.now += 5 * SV_SECOND;

	struct findings first = play_for(&bench, 0.1), found = play_for(&bench, 1);

	assert_true(first.xruns == 1 && first.lost == 0);
	assert_played_tone(&bench, found);
	assert_true(found.wait_max < SV_MARGIN_VOICE + SV_MS / 2);
	sv_playback_close(bench.playback);
}

static void a_device_that_lags_on_short_periods_is_given_longer_ones(void **state)
{
	struct bench bench = start(TEST_CARD, "period_needed 500 bursts 1", 48000);

	(void)state;
	assert_int_equal(play_for(&bench, 4).lost, 0);
	assert_played_tone(&bench, play_for(&bench, 2));
	assert_int_equal(sv_playback_status(bench.playback).period, 11250 * SV_US);
	sv_playback_close(bench.playback);
}

static void a_server_that_fetches_far_ahead_is_given_enough(void **state)
{
	struct bench bench = start(TEST_CARD, "gulp 1200", 48000);

	(void)state;
	assert_int_equal(play_for(&bench, 1).lost, 0);
	assert_played_tone(&bench, play_for(&bench, 2));
	sv_playback_close(bench.playback);
}

static void music_waits_a_millisecond_and_wakes_about_once_a_frame(void **state)
{
	struct bench bench = start_as(FOR_MUSIC(TEST_CARD), "channels 2", 48000);

	(void)state;
	assert_int_equal(play_for(&bench, 2).xruns, 0);
	made_up.waits = 0;

	struct findings found = play_for(&bench, 2.5);

	assert_played_tone(&bench, found);
	assert_true(found.wait_max < SV_MARGIN_MUSIC + SV_MS / 4);
	assert_in_range(made_up.waits, 1000, 1200);
	sv_playback_close(bench.playback);
}

static void music_finds_what_the_machine_and_the_card_need(void **state)
{
	struct bench bench =
		start_as(FOR_MUSIC(TEST_CARD), "channels 2 period_needed 100 bursts 1", 48000);

	(void)state;
	made_up.oversleep_max = 2 * SV_MS;
	assert_int_equal(play_for(&bench, 4).lost, 0);

	struct findings found = play_for(&bench, 20);

	assert_played_tone(&bench, found);
	assert_int_equal(sv_playback_status(bench.playback).period, 2500 * SV_US);
	assert_true(found.wait_max < 6 * SV_MS);
	sv_playback_close(bench.playback);
}

static void assert_kept_pace(struct findings found, sv_time slack)
{
	assert_true(llabs(sv_samples_to_time((int64_t)found.samples) - (found.to - found.from)) <
	            slack);
}

static void a_broken_card_is_reported_once_and_comes_back(void **state)
{
	(void)state;
	for (const char *fault = "usfx"; *fault; fault++) {
		struct bench bench = start(TEST_CARD, "", 48000);

		play_for(&bench, 1);
		*bench.card.fault = *fault;
		made_up.waits = 0;

		struct findings broken = play_for(&bench, 10);

		print_message("fault %c\n", *fault);
		assert_true(broken.lost == 1 && broken.back == 0);
		assert_kept_pace(broken, 200 * SV_MS); /* each reopening may gain a frame */
		assert_true(made_up.waits < 1500);
		*bench.card.fault = 0;
		assert_int_equal(play_for(&bench, 1.5).back, 1);

		struct findings mended = play_for(&bench, 1);

		assert_played_tone(&bench, mended);
		assert_true(mended.wait_max < 2 * SV_MARGIN_VOICE);
		sv_playback_close(bench.playback);
	}
}

static void devices_without_a_clock_are_paced_by_a_timer(void **state)
{
	static const char *const names[] = { SV_DEVICE_NONE, "null" };

	(void)state;
	for (size_t i = 0; i < SV_COUNT(names); i++) {
		struct bench bench = start(names[i], "", 48000);
		struct findings found = play_for(&bench, 5);

		assert_kept_pace(found, 45 * SV_MS);
		assert_true(found.lost == 0 && found.xruns == 0);
		sv_playback_close(bench.playback);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_card_plays_the_same_tone),
		cmocka_unit_test(sound_is_heard_when_it_is_said_to_be),
		cmocka_unit_test(the_buffer_grows_on_a_slow_machine_and_shrinks_again),
		cmocka_unit_test(a_stopped_process_costs_one_xrun_and_no_delay),
		cmocka_unit_test(a_device_that_lags_on_short_periods_is_given_longer_ones),
		cmocka_unit_test(a_server_that_fetches_far_ahead_is_given_enough),
		cmocka_unit_test(music_waits_a_millisecond_and_wakes_about_once_a_frame),
		cmocka_unit_test(music_finds_what_the_machine_and_the_card_need),
		cmocka_unit_test(a_broken_card_is_reported_once_and_comes_back),
		cmocka_unit_test(devices_without_a_clock_are_paced_by_a_timer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
