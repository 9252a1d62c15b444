#include "made_up_time.h"

#include "support/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "audio/capture.h"
#include "support/test_card.h"

#define TONE_HZ 440
#define TONE_LEVEL 0.5

struct bench {
	struct test_card card;
	struct sv_capture *capture;
	struct sv_capture_tick last;
};

/* Of one stretch of reading. */
struct findings {
	double error; /* the worst frame's impurity */
	double level; /* the last frame's */
	sv_time lateness, unevenness;
	unsigned lost, back, missed;
};

static struct bench start(const char *name, const char *settings, unsigned rate)
{
	struct bench bench = { .card = test_card_install(settings) };
	struct sv_error err;

	for (size_t i = 0; i < SV_MIN(30 * rate, TEST_CARD_TAPE_SAMPLES); i++)
		bench.card.microphone[i] =
			i < rate ? (int16_t)(TONE_LEVEL * 32768 *
		                             sin(2 * M_PI * TONE_HZ * (double)i / rate))
				 : bench.card.microphone[i - rate];
	made_up.oversleep_max = 100 * SV_US;
	bench.capture = sv_capture_open(FOR_VOICE(name), &err);
	if (!bench.capture)
		fail_msg("%s: %s", settings, err.cause);
	sv_capture_start(bench.capture);
	return bench;
}

/* What is left of a frame when the tone, in any phase, is taken out; in dB against the tone. */
static double impurity(const float *frame, double *level)
{
	double turn = 2 * cos(2 * M_PI * TONE_HZ / SV_SAMPLE_RATE), worst = 1e-9;

	*level = 0;
	for (size_t i = 2; i < SV_DEVICE_BLOCK_MAX; i++) {
		worst = fmax(worst, fabs(frame[i] - turn * frame[i - 1] + frame[i - 2]));
		*level = fmax(*level, fabsf(frame[i]));
	}
	return 20 * log10(worst / TONE_LEVEL);
}

static struct findings read_for(struct bench *bench, double seconds)
{
	struct findings found = { .error = -200 };
	sv_time end = sv_now() + (sv_time)(seconds * SV_SECOND);
	float frame[SV_DEVICE_BLOCK_MAX];

	while (sv_now() < end) {
		struct sv_capture_tick tick = sv_capture_read(bench->capture, frame);
		sv_time step = tick.captured_at - bench->last.captured_at;
		enum sv_device_news news = sv_capture_maintain(bench->capture);

		assert_true(tick.ready_by > bench->last.ready_by);
		found.error = fmax(found.error, impurity(frame, &found.level));
		found.lateness = SV_MAX(found.lateness, sv_now() - tick.captured_at);
		if (bench->last.ready_by)
			found.unevenness = SV_MAX(found.unevenness, llabs(step - 22500 * SV_US));
		found.lost += news == SV_DEVICE_LOST;
		found.back += news == SV_DEVICE_BACK;
		found.missed += tick.missed;
		bench->last = tick;
	}
	return found;
}

/* A click is about -20 dB, and a tone that is a tenth off pitch -63. */
static void assert_hears_tone(struct findings found)
{
	assert_true(found.error < -68);
	assert_float_equal(found.level, TONE_LEVEL, 0.01);
}

static void every_card_gives_the_same_tone(void **state)
{
	static const struct {
		const char *settings;
		unsigned rate;
		double lateness_ms;
	} cards[] = {
		{ "", 48000, 0.5 },
		{ "rate 44100 channels 2 format S32_LE", 44100, 1.5 },
		{ "rate 96000 channels 2 format S24_3LE", 96000, 1.5 },
		{ "rate 16000 format S24_LE", 16000, 2.5 },
		{ "channels 2 voice_channel 2", 48000, 0.5 },
		{ "channels 8 voice_channel 1 format S32_LE", 48000, 0.5 },
		{ "channels 2 planar 1", 48000, 0.5 },
		{ "period_min 2048", 48000, 0.5 },
		{ "period_min 64 power_of_two 1 bursts 1", 48000, 5 },
		{ "period_min 2048 power_of_two 1 bursts 1", 48000, 45 },
	};

	(void)state;
	for (size_t i = 0; i < SV_COUNT(cards); i++) {
		struct bench bench = start(TEST_CARD, cards[i].settings, cards[i].rate);

		read_for(&bench, 1);

		struct findings found = read_for(&bench, 2);

		print_message("card { %s }\n", cards[i].settings);
		assert_hears_tone(found);
		assert_true(sv_milliseconds(found.lateness) < cards[i].lateness_ms);
		assert_true(found.unevenness < 100 * SV_US);
		assert_int_equal(sv_capture_status(bench.capture).xruns, 0);
		sv_capture_close(bench.capture);
	}
}

/* As dsnoop does. */
static void a_card_that_wakes_us_late_is_read_on_time(void **state)
{
	struct bench bench = start(TEST_CARD, "period_min 1024 step 48", 48000);

	(void)state;
	made_up.poll_max = SV_SECOND;
	read_for(&bench, 1);

	struct findings found = read_for(&bench, 2);

	made_up.poll_max = SV_MS;
	assert_hears_tone(found);
	assert_true(found.lateness < 2 * SV_MS);
	sv_capture_close(bench.capture);
}

static void frames_keep_the_cards_time(void **state)
{
	static const char *const cards[] = { "ppm 1000", "ppm -1000" };

	(void)state;
	for (size_t i = 0; i < SV_COUNT(cards); i++) {
		struct bench bench = start(TEST_CARD, cards[i], 48000);

		read_for(&bench, 8);

		struct findings found = read_for(&bench, 12);

		assert_hears_tone(found);
		assert_true(found.lateness < SV_MS / 2);
		assert_true(found.unevenness < 50 * SV_US);
		sv_capture_close(bench.capture);
	}
}

static void a_broken_card_is_reported_once_and_comes_back(void **state)
{
	(void)state;
	for (const char *fault = "usfx"; *fault; fault++) {
		struct bench bench = start(TEST_CARD, "", 48000);

		read_for(&bench, 1);
		*bench.card.fault = *fault;
		made_up.waits = 0;

		struct findings broken = read_for(&bench, 10);

		print_message("fault %c\n", *fault);
		assert_int_equal(broken.lost, 1);
		assert_int_equal(broken.back + broken.missed, 0);
		assert_true(broken.level == 0 && broken.unevenness < SV_MS);
		assert_true(made_up.waits < 15000); /* polls here last a millisecond at most */
		*bench.card.fault = 0;

		struct findings mended = read_for(&bench, 1.5);

		assert_int_equal(mended.back, 1);
		assert_true(mended.unevenness < 2 * SV_MS);
		assert_hears_tone(read_for(&bench, 1));
		sv_capture_close(bench.capture);
	}
}

static void a_stopped_process_skips_what_it_missed(void **state)
{
	struct bench bench = start(TEST_CARD, "", 48000);

	(void)state;
	read_for(&bench, 1);
	made_up.now += 5 * SV_SECOND;

	struct findings found = read_for(&bench, 0.1);

	assert_in_range(found.missed, 221, 223);
	assert_int_equal(found.lost, 0);
	assert_true(found.lateness < 5 * SV_MS);
	assert_hears_tone(read_for(&bench, 1));
	assert_int_equal(sv_capture_status(bench.capture).xruns, 1);
	sv_capture_close(bench.capture);
}

static void a_short_hold_up_loses_nothing(void **state)
{
	struct bench bench = start(TEST_CARD, "", 48000);

	(void)state;
	read_for(&bench, 1);
	made_up.now += 80 * SV_MS;

	struct findings found = read_for(&bench, 1);

	assert_hears_tone(found);
	assert_true(found.missed == 0 && found.unevenness < 100 * SV_US);
	sv_capture_close(bench.capture);
}

static void devices_without_a_clock_tick_on_a_timer(void **state)
{
	static const char *const names[] = { SV_DEVICE_NONE, "null" };

	(void)state;
	for (size_t i = 0; i < SV_COUNT(names); i++) {
		struct bench bench = start(names[i], "", 48000);
		struct findings found = read_for(&bench, 4);

		assert_true(found.level == 0 && found.lost == 0);
		assert_true(found.unevenness < SV_US && found.lateness < SV_MS);
		assert_true(llabs(sv_now() - bench.last.captured_at) < SV_MS);
		sv_capture_close(bench.capture);
	}
}

static struct sv_capture *start_with_offset(const char *settings,
                                            const struct sv_device_config *config)
{
	struct test_card card = test_card_install(settings);
	struct sv_error err;
	struct sv_capture *capture = sv_capture_open(config, &err);

	assert_non_null(capture);
	for (size_t i = 0; i < 5 * SV_SAMPLE_RATE; i++)
		card.microphone[i] = 2048;
	made_up.oversleep_max = 100 * SV_US;
	sv_capture_start(capture);
	return capture;
}

static void a_constant_offset_is_removed_from_voice(void **state)
{
	struct sv_capture *capture = start_with_offset("", FOR_VOICE(TEST_CARD));
	float frame[SV_DEVICE_BLOCK_MAX];

	(void)state;
	for (int frames = 0; frames < 50; frames++) {
		sv_capture_read(capture, frame);
		for (size_t i = 0; i < SV_COUNT(frame); i++)
			assert_true(fabsf(frame[i]) < 1e-5);
	}
	sv_capture_close(capture);
}

static void music_is_unfiltered_keeps_its_sides_and_wakes_about_once_a_frame(void **state)
{
	static const struct {
		const char *settings;
		unsigned channel;
		float left, right;
	} cards[] = {
		{ "", 0, 0.0625F, 0.0625F },
		{ "channels 2 voice_channel 2", 0, 0, 0.0625F },
		{ "channels 4 voice_channel 3", 3, 0.0625F, 0.0625F },
		{ "channels 4 voice_channel 3", 4, 0, 0 },
	};
	float frame[2 * 120];

	(void)state;
	for (size_t i = 0; i < SV_COUNT(cards); i++) {
		struct sv_device_config config = *FOR_MUSIC(TEST_CARD);

		config.channel = cards[i].channel;

		struct sv_capture *capture = start_with_offset(cards[i].settings, &config);

		sv_capture_read(capture, frame);
		made_up.waits = 0;
		for (int frames = 0; frames < 1000; frames++) {
			struct sv_capture_tick tick = sv_capture_read(capture, frame);

			assert_true(sv_now() - tick.captured_at < SV_MS / 2);
			assert_true(frame[238] == cards[i].left && frame[239] == cards[i].right);
		}
		assert_in_range(made_up.waits, 1000, 1200);
		sv_capture_close(capture);
	}
}

static void music_is_flat_through_a_card_of_another_rate(void **state)
{
	static const double pitches[] = { 30, 18000 };
	float frame[2 * 120];

	(void)state;
	for (size_t p = 0; p < SV_COUNT(pitches); p++) {
		struct test_card card = test_card_install("rate 44100 channels 2");
		struct sv_error err;
		struct sv_capture *capture = sv_capture_open(FOR_MUSIC(TEST_CARD), &err);
		double power = 0;

		for (size_t i = 0; i < 44100; i++)
			card.microphone[i] =
				(int16_t)(16384 * sin(2 * M_PI * pitches[p] * (double)i / 44100));
		sv_capture_start(capture);
		for (int frames = -40; frames < 200; frames++) {
			sv_capture_read(capture, frame);
			for (size_t i = 0; i < SV_COUNT(frame) && frames >= 0; i++)
				power += frame[i] * frame[i] / (200.0 * 240);
		}
		assert_float_equal(10 * log10(power / 0.125), 0, 0.25);
		sv_capture_close(capture);
	}
}

static void a_missing_or_busy_device_is_named(void **state)
{
	struct sv_error err;

	(void)state;
	*test_card_install("").fault = 'b';
	assert_null(sv_capture_open(FOR_VOICE(TEST_CARD), &err));
	assert_int_equal(err.status, SV_EXIT_AUDIO);
	assert_string_equal(err.cause, "cannot record from \"card\": it is in use");
	assert_null(sv_capture_open(FOR_VOICE("absent"), &err));
	assert_string_equal(err.cause, "cannot record from \"absent\": there is no such device");
	test_card_install("channels 2");
	assert_null(sv_capture_open(&(struct sv_device_config){ TEST_CARD, 1, 1080, .channel = 3 },
	                            &err));
	assert_string_equal(err.cause, "the microphone \"card\" has no channel 3, only 2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_card_gives_the_same_tone),
		cmocka_unit_test(a_card_that_wakes_us_late_is_read_on_time),
		cmocka_unit_test(music_is_flat_through_a_card_of_another_rate),
		cmocka_unit_test(frames_keep_the_cards_time),
		cmocka_unit_test(a_broken_card_is_reported_once_and_comes_back),
		cmocka_unit_test(a_stopped_process_skips_what_it_missed),
		cmocka_unit_test(a_short_hold_up_loses_nothing),
		cmocka_unit_test(devices_without_a_clock_tick_on_a_timer),
		cmocka_unit_test(a_constant_offset_is_removed_from_voice),
		cmocka_unit_test(music_is_unfiltered_keeps_its_sides_and_wakes_about_once_a_frame),
		cmocka_unit_test(a_missing_or_busy_device_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
