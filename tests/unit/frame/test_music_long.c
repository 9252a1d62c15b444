/* A held note between sound cards whose clocks differ, in simulated time. */
#include <math.h>

#include "support/check.h"
#include "support/voice_sim.h"

enum {
	PERIOD = 48, /* 1 kHz */
	LOOP = 128 * SV_MUSIC_FRAME_SAMPLES,
	WINDOW = 100 * PERIOD,
	SETTLED = 5 * SV_SAMPLE_RATE,
};

#define LEVEL 0.3

/* Of the left channel. */
struct meter {
	float wave[PERIOD];
	float past[2];
	size_t position;
	double in_phase, quadrature, last_phase;
	double worst_cents;
	double worst_click; /* how far a sample lies from the tone through the two before it */
};

static void end_window(struct meter *meter)
{
	double phase = atan2(meter->quadrature, meter->in_phase);
	double gained =
		remainder(phase - meter->last_phase, 2 * M_PI) / (2 * M_PI * WINDOW / PERIOD);

	if (meter->position > SETTLED)
		meter->worst_cents = fmax(meter->worst_cents, fabs(1200 * log2(1 + gained)));
	meter->last_phase = phase;
	meter->in_phase = meter->quadrature = 0;
}

static void hear(void *context, const float *sound, size_t count)
{
	struct meter *meter = context;
	double step = 2 * cos(2 * M_PI / PERIOD);

	for (size_t i = 0; i < count; i++) {
		float sample = sound[2 * i];
		double click = fabs(sample - step * meter->past[0] + meter->past[1]) / LEVEL;

		if (meter->position > WINDOW)
			meter->worst_click = SV_MAX(meter->worst_click, click);
		meter->past[1] = meter->past[0];
		meter->past[0] = sample;
		meter->in_phase += sample * meter->wave[meter->position % PERIOD];
		meter->quadrature += sample * meter->wave[(meter->position + PERIOD / 4) % PERIOD];
		if (++meter->position % WINDOW == 0)
			end_window(meter);
	}
}

static struct meter hold_note(struct sim_scene scene)
{
	static float tone[2 * LOOP];
	struct meter meter = { .position = 0 };

	for (size_t i = 0; i < PERIOD; i++)
		meter.wave[i] = (float)sin(2 * M_PI * (double)i / PERIOD);
	for (size_t i = 0; i < SV_COUNT(tone); i++)
		tone[i] = (float)(LEVEL * meter.wave[i / 2 % PERIOD]);
	scene.format = (struct sv_voice_format){ SV_CODEC_MUSIC, SV_MUSIC_BYTES_DEFAULT, 1 };
	scene.network = (struct sim_network){ .delay_ms = 5, .jitter_ms = 0.2 };
	scene.speech = tone;
	scene.speech_samples = LOOP;
	scene.is_canned = true;
	scene.hear = hear;
	scene.context = &meter;

	const struct sim_outcome *outcome = sim_run(&scene);

	assert_true(outcome->delay_ms[(size_t)scene.seconds - 1] < 9);
	print_message("%g ppm: %.2f cents, click %.4f\n", scene.sender_ppm, meter.worst_cents,
	              meter.worst_click);
	return meter;
}

/* A sample left out would read 0.13, and a concealed dropout 0.005. */
#define CLICK 0.002

static void ten_minutes_have_no_click_and_keep_their_pitch(void **state)
{
	struct meter meter = hold_note((struct sim_scene){ .seconds = 600, .sender_ppm = 100 });

	(void)state;
	assert_true(meter.worst_click < CLICK);
	assert_true(meter.worst_cents < 2);
}

static void a_much_slower_card_is_followed(void **state)
{
	(void)state;
	assert_true(
		hold_note((struct sim_scene){ .seconds = 20, .sender_ppm = -1000 }).worst_click <
		CLICK);
}

static void the_meter_hears_a_dropout(void **state)
{
	(void)state;
	assert_true(hold_note((struct sim_scene){ .seconds = 4, .stall = { 1, 1.1 } }).worst_click >
	            CLICK);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ten_minutes_have_no_click_and_keep_their_pitch),
		cmocka_unit_test(a_much_slower_card_is_followed),
		cmocka_unit_test(the_meter_hears_a_dropout),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
