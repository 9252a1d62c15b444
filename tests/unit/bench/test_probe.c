#include <math.h>
#include <stdlib.h>

#include "base/prng.h"
#include "bench/latency/probe.h"
#include "bench/latency/stages.h"
#include "support/check.h"

enum {
	PROBE_LEN = 2 * SV_SAMPLE_RATE,
	HEARD_LEN = 3 * SV_SAMPLE_RATE,
	BURSTS_MAX = 64
};

struct room {
	size_t delay;
	float gain, reflection, noise;
	uint64_t seed; /* of the probe that is played; the one looked for has seed 1 */
};

static size_t find_in(const struct room *room, bool keeps_waveform, double *delays)
{
	float *heard = calloc(HEARD_LEN, sizeof *heard);
	struct sv_probe wanted, played;
	struct sv_prng prng = { 9 };
	size_t count;

	assert_true(sv_probe_make(&wanted, PROBE_LEN, 1));
	assert_true(sv_probe_make(&played, PROBE_LEN, room->seed));
	for (size_t i = 0; i < PROBE_LEN; i++) {
		heard[i + room->delay] += room->gain * played.sound[i];
		heard[i + room->delay + 700] += room->reflection * played.sound[i];
	}
	for (size_t i = 0; i < HEARD_LEN; i++)
		heard[i] += room->noise * (float)(sv_prng_unit(&prng) - 0.5);
	assert_true(sv_probe_find(&wanted,
	                          &(struct sv_probe_search){ heard, HEARD_LEN, 0, keeps_waveform },
	                          delays, &count));
	assert_true(count == 0 || count == wanted.burst_count);
	sv_probe_free(&wanted);
	sv_probe_free(&played);
	free(heard);
	return count;
}

static void a_known_delay_is_read_through_echo_noise_and_a_reversed_speaker(void **state)
{
	static const struct room rooms[] = { { 0, 1, 0, 0, 1 },
		                             { 2161, -0.1f, 0.06f, 0.02f, 1 },
		                             { 43210, 0.01f, 0, 0.001f, 1 } };
	double delays[BURSTS_MAX];

	(void)state;
	for (size_t i = 0; i < SV_COUNT(rooms); i++) {
		size_t count = find_in(&rooms[i], true, delays);

		assert_true(count > 10);
		while (count--)
			assert_float_equal(delays[count], (double)rooms[i].delay / 48, 0.13);
	}
}

static void the_contour_alone_gives_the_millisecond(void **state)
{
	double delays[BURSTS_MAX];
	size_t count = find_in(&(struct room){ 4800, 0.5f, 0, 0.01f, 1 }, false, delays);

	(void)state;
	assert_float_equal(sv_spread_of(delays, count).median, 100, 1);
}

static void silence_noise_and_another_probe_give_no_reading(void **state)
{
	static const struct room rooms[] = { { 0, 0, 0, 0, 1 },
		                             { 0, 0, 0, 0.3f, 1 },
		                             { 999, 1, 0, 0, 2 } };
	double delays[BURSTS_MAX];

	(void)state;
	for (size_t i = 0; i < SV_COUNT(rooms); i++)
		assert_int_equal(find_in(&rooms[i], true, delays), 0);
	assert_int_equal(find_in(&rooms[1], false, delays), 0);
}

static void percentiles_are_by_rank(void **state)
{
	double readings[200];

	(void)state;
	for (size_t i = 0; i < SV_COUNT(readings); i++)
		readings[i] = 200.0 - (double)i;
	struct sv_spread spread = sv_spread_of(readings, SV_COUNT(readings));

	assert_true(spread.median == 100.5 && spread.p99 == 198 && spread.max == 200);
	assert_true(isnan(sv_spread_of(readings, 0).median));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_known_delay_is_read_through_echo_noise_and_a_reversed_speaker),
		cmocka_unit_test(the_contour_alone_gives_the_millisecond),
		cmocka_unit_test(silence_noise_and_another_probe_give_no_reading),
		cmocka_unit_test(percentiles_are_by_rank),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
