#include "support/check.h"

#include <math.h>
#include <string.h>

#include "base/prng.h"
#include "dsp/echo.h"
#include "support/babble.h"

#define SECONDS 9
#define SAMPLES ((size_t)SECONDS * SV_SAMPLE_RATE)
#define CHANGE_SECOND 4
#define CHANGE ((size_t)CHANGE_SECOND * SV_SAMPLE_RATE)
#define HISS 3e-5F /* 66 dB under the speech */

#define REFLECTIONS 60
#define PIECE 240 /* CHANGE is a multiple */
#define AHEAD 144 /* samples that wait in the speaker */

struct room {
	double gain, delay_ms;
	double reverberation; /* seconds to fall by 60 dB */
	uint64_t seed;
};

struct scene {
	struct room room;
	struct room later; /* from CHANGE on, if it has a seed */
	double ppm;        /* how much faster the speaker's clock runs */
	double overload;   /* the speaker saturates at 1 / this */
	double sway;       /* how strongly a moving talker reflects */
	double near_from;  /* the second at which the near end begins to talk, or 0 */
	double xrun_ms;    /* a gap in the playing at CHANGE... */
	double misread_ms; /* ...which the timestamps get wrong by this */
};

static const struct room office = { 0.7, 3, 0.25, 1 };

static float far[SAMPLES], near[SAMPLES], heard[SAMPLES], sent[SAMPLES];

static void add_path(const float *source, size_t from, size_t to, double ms, double gain)
{
	size_t delay = (size_t)(ms * SV_SAMPLE_RATE / 1000);

	for (size_t i = SV_MAX(from, delay); i < to; i++)
		heard[i] += (float)gain * source[i - delay];
}

static void add_room(const float *source, size_t from, size_t to, struct room room)
{
	struct sv_prng prng = { room.seed };

	add_path(source, from, to, room.delay_ms, room.gain);
	for (int i = 0; i < REFLECTIONS && room.gain > 0; i++) {
		double late = sv_prng_unit(&prng),
		       size = (sv_prng_unit(&prng) - 0.5) * pow(1e-3, late);

		add_path(source, from, to, room.delay_ms + 1 + 1000 * room.reverberation * late,
		         room.gain * size);
	}
}

/* What leaves the speaker, on the microphone's clock. */
static const float *radiate(const struct scene *scene)
{
	static float air[SAMPLES];
	double gap = scene->xrun_ms * SV_SAMPLE_RATE / 1000;

	for (size_t i = 0; i < SAMPLES; i++) {
		double position = (double)i * (1 + scene->ppm / 1e6);
		bool is_in_gap = position >= CHANGE && position < CHANGE + gap;

		position -= position >= CHANGE ? gap : 0;

		size_t whole = SV_CLAMP((size_t)position, 1, SAMPLES - 3);
		const float *x = far + whole;
		double t = fmin(position - (double)whole, 1);
		double cubic = (t + 1) * (t - 2) * ((t - 1) * x[0] - t * x[1]) / 2 +
		               t * (t - 1) * ((t + 1) * x[2] - (t - 2) * x[-1]) / 6;

		if (scene->overload > 0)
			cubic = tanh(cubic * scene->overload) / scene->overload;
		air[i] = is_in_gap ? 0 : (float)cubic;
	}
	return air;
}

static void cancel(const struct scene *scene)
{
	struct sv_echo *echo = sv_echo_new();
	const sv_time start = 1000 * SV_SECOND;
	size_t played = 0;

	assert_non_null(echo);
	memcpy(sent, heard, sizeof sent);
	for (size_t end = SV_FRAME_SAMPLES; end <= SAMPLES; end += SV_FRAME_SAMPLES) {
		for (; played + PIECE <= SAMPLES; played += PIECE) {
			double due = (double)played / SV_SAMPLE_RATE / (1 + scene->ppm / 1e6);

			if (played >= CHANGE)
				due += scene->xrun_ms / 1000;
			if (due * SV_SAMPLE_RATE > (double)(end + AHEAD))
				break;
			/* Recovered clocks wander. */
			due += 5e-5 * sin(5 * due) +
			       (played >= CHANGE ? scene->misread_ms / 1000 : 0);
			sv_echo_played(echo, far + played, PIECE,
			               start + (sv_time)(due * SV_SECOND));
		}
		sv_echo_cancel(echo, sent + end - SV_FRAME_SAMPLES,
		               start + sv_samples_to_time((int64_t)end));
	}
	sv_echo_free(echo);
}

static void add_talker(const float *source, double sway)
{
	const size_t delay = 400, further = 37;

	for (size_t i = delay + further; i < SAMPLES; i++) {
		double turn = 2 * M_PI * (double)i / (2 * SV_SAMPLE_RATE);

		heard[i] += (float)(sway * (sin(turn) * source[i - delay] +
		                            cos(turn) * source[i - delay - further]));
	}
}

static void run(struct scene scene, uint64_t seed)
{
	size_t quiet = scene.near_from > 0 ? (size_t)(scene.near_from * SV_SAMPLE_RATE) : SAMPLES;

	babble(far, SAMPLES, seed);
	memset(near, 0, sizeof near);
	babble(near + quiet, SAMPLES - quiet, seed + 100);
	add_hiss(near, SAMPLES, HISS, seed + 200);
	memcpy(heard, near, sizeof heard);

	const float *air = radiate(&scene);

	add_room(air, 0, CHANGE, scene.room);
	add_room(air, CHANGE, SAMPLES, scene.later.seed ? scene.later : scene.room);
	add_talker(air, scene.sway);
	cancel(&scene);
}

static double removed_db(double from)
{
	return level_db(heard, NULL, from, SECONDS - 0.1) -
	       level_db(sent, NULL, from, SECONDS - 0.1);
}

/* How like the near end's voice the result is, by the loudness of each 10 ms: shaping the bands
 * turns their phases, which a waveform shows and an ear does not. */
static double near_fidelity_db(double from)
{
	double voice = 0, error = 0;

	for (int step = (int)(from * 100); step < SECONDS * 100 - 10; step++) {
		double said = pow(10, level_db(near, NULL, step / 100.0, (step + 1) / 100.0) / 20);
		double got = pow(10, level_db(sent, NULL, step / 100.0, (step + 1) / 100.0) / 20);

		voice += said * said;
		error += (said - got) * (said - got);
	}
	return 10 * log10(voice / error);
}

static void expect(const char *what, double db, double least)
{
	print_message("%s: %.1f dB\n", what, db);
	assert_true(db >= least);
}

static void without_an_echo_no_sample_changes(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= 4; seed++) {
		run((struct scene){ .near_from = 0.01, .ppm = 100 }, seed);
		assert_memory_equal(sent, heard, sizeof sent);
	}
}

static void echo_is_removed_from_any_room(void **state)
{
	const struct {
		const char *name;
		struct scene scene;
	} cases[] = {
		{ "office", { .room = office } },
		{ "louder than the voice", { .room = { 3, 0.2, 0.15, 2 } } },
		{ "0.6 s of reverberation", { .room = { 0.7, 8, 0.6, 3 } } },
		{ "a moving talker", { .room = office, .sway = 0.07 } },
		{ "300 ms of unreported delay", { .room = { 0.7, 300, 0.25, 4 } } },
		{ "a distorting speaker", { .room = office, .overload = 3 } },
		{ "clocks 100 ppm apart", { .room = office, .ppm = 100 } },
		{ "clocks 1000 ppm apart", { .room = office, .ppm = -1000 } },
	};

	(void)state;
	for (size_t i = 0; i < SV_COUNT(cases); i++) {
		run(cases[i].scene, i + 1);
		expect(cases[i].name, removed_db(2), 45);
	}
}

static void a_room_that_outlasts_the_filter_is_suppressed(void **state)
{
	(void)state;
	run((struct scene){ .room = { 0.7, 8, 1.2, 8 } }, 8);
	expect("1.2 s of reverberation", removed_db(2), 40);
}

static void both_can_talk_from_the_start(void **state)
{
	(void)state;
	run((struct scene){ .room = office, .near_from = 0.01, .ppm = 100 }, 11);
	expect("the near voice in double talk", near_fidelity_db(3), 25);
}

static void the_near_end_can_break_in(void **state)
{
	(void)state;
	run((struct scene){ .room = office, .near_from = 5 }, 12);
	expect("the near voice on breaking in", near_fidelity_db(5), 25);
}

static void the_near_voice_survives_hard_rooms(void **state)
{
	(void)state;
	run((struct scene){ .room = { 0.7, 8, 1.2, 8 }, .near_from = 4 }, 18);
	expect("the near voice in a long room", near_fidelity_db(4), 25);
	run((struct scene){ .room = office, .overload = 8, .near_from = 4 }, 19);
	expect("the near voice beside a distorting speaker", near_fidelity_db(4), 25);
	run((struct scene){ .room = office, .sway = 0.07, .near_from = 4 }, 20);
	expect("the near voice of a moving talker", near_fidelity_db(4), 20);
}

static void a_changed_room_is_learnt_again(void **state)
{
	(void)state;
	run((struct scene){ .room = office, .later = { 1, 5, 0.25, 5 } }, 13);
	expect("from 0.2 s after the room changed", removed_db(CHANGE_SECOND + 0.2), 45);
}

static void a_faint_echo_can_give_way_to_a_loud_one(void **state)
{
	(void)state;
	run((struct scene){ .room = { 0.003, 0.1, 0.01, 6 }, .later = { 0.7, 40, 0.25, 7 } }, 16);
	expect("from 0.5 s after a headset came out", removed_db(CHANGE_SECOND + 0.5), 45);
}

static void the_volume_can_change_in_double_talk(void **state)
{
	struct room louder = office;

	(void)state;
	louder.gain *= 2;
	run((struct scene){ .room = office, .later = louder, .near_from = 3 }, 17);
	expect("the near voice a second after the volume doubled", near_fidelity_db(5), 25);
}

static void an_xrun_does_not_cost_what_was_learnt(void **state)
{
	(void)state;
	run((struct scene){ .room = office, .xrun_ms = 23.3, .misread_ms = 1.7, .near_from = 5 },
	    14);
	expect("the near voice a second after an xrun", near_fidelity_db(5), 25);
}

static void plugging_in_a_headset_ends_the_cancelling(void **state)
{
	const size_t last_half_second = SAMPLES - SV_SAMPLE_RATE / 2;

	(void)state;
	run((struct scene){ .room = office, .later = { .seed = 1 }, .near_from = 3 }, 15);
	assert_memory_equal(sent + last_half_second, heard + last_half_second,
	                    SV_SAMPLE_RATE / 2 * sizeof *sent);
}

/* Full-scale squares, tones and silence, with timestamps that leap about. */
static void nonsense_stays_bounded(void **state)
{
	struct sv_echo *echo = sv_echo_new();
	struct sv_prng prng = { 1 };
	sv_time now = SV_SECOND;
	float played[SV_FRAME_SAMPLES], frame[SV_FRAME_SAMPLES];

	(void)state;
	babble(far, SAMPLES, 1);
	for (size_t start = 0; start + SV_FRAME_SAMPLES <= SAMPLES; start += SV_FRAME_SAMPLES) {
		size_t kind = start / (SV_SAMPLE_RATE / 2) % 6;

		for (size_t i = 0; i < SV_FRAME_SAMPLES; i++) {
			float tone = sinf((float)(start + i) / 16);
			const float kinds[] = {
				far[start + i], far[start + i], tone, copysignf(1, tone), 1, 0
			};

			played[i] = kinds[kind];
			frame[i] = kind == 3 ? 0 : played[i];
		}
		sv_echo_played(echo, played, SV_FRAME_SAMPLES, now);
		now += SV_FRAME_NS;
		sv_echo_cancel(echo, frame, now);
		if (sv_prng_below(&prng, 40) == 0)
			now += ((sv_time)sv_prng_below(&prng, 4000) - 500) * SV_MS;
		for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
			assert_true(fabsf(frame[i]) < 8);
	}
	sv_echo_free(echo);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_an_echo_no_sample_changes),
		cmocka_unit_test(echo_is_removed_from_any_room),
		cmocka_unit_test(a_room_that_outlasts_the_filter_is_suppressed),
		cmocka_unit_test(both_can_talk_from_the_start),
		cmocka_unit_test(the_near_end_can_break_in),
		cmocka_unit_test(the_near_voice_survives_hard_rooms),
		cmocka_unit_test(a_changed_room_is_learnt_again),
		cmocka_unit_test(a_faint_echo_can_give_way_to_a_loud_one),
		cmocka_unit_test(the_volume_can_change_in_double_talk),
		cmocka_unit_test(an_xrun_does_not_cost_what_was_learnt),
		cmocka_unit_test(plugging_in_a_headset_ends_the_cancelling),
		cmocka_unit_test(nonsense_stays_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
