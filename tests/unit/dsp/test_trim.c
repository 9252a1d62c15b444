#include "support/check.h"

#include <math.h>

#include "base/dice.h"
#include "dsp/trim.h"
#include "support/tones.h"

enum {
	LENGTH = 48000,
};

static float in[LENGTH], out[2 * LENGTH];
static struct sv_trim trim;

static void without_haste_it_only_delays(void **state)
{
	(void)state;
	tone_make(in, LENGTH, 0.3, 0.5);
	sv_trim_init(&trim);
	assert_int_equal(sv_trim_run(&trim, in, 1000, 0, out), 1000);
	for (size_t i = SV_TRIM_DELAY; i < 1000; i++)
		assert_float_equal(out[i], in[i - SV_TRIM_DELAY], 1e-6);
}

/* The haste jumps about between pieces, and every sample must still lie on the tone. */
static void the_error_is_below_60_db_up_to_15_khz(void **state)
{
	(void)state;
	static const double hertz[] = { 100, 3000, 15000 };
	struct sv_dice dice = { 1 };

	for (size_t f = 0; f < SV_COUNT(hertz); f++) {
		double position = -SV_TRIM_DELAY, frequency = hertz[f] / 48000;

		tone_make(in, LENGTH, frequency, 1);
		sv_trim_init(&trim);
		for (size_t read = 0, count; read < LENGTH - SV_TRIM_INPUT_MAX; read += count) {
			double haste = SV_TRIM_MAX * (2 * sv_dice_unit(&dice) - 1);

			count = 1 + sv_dice_below(&dice, SV_TRIM_INPUT_MAX);

			size_t written = sv_trim_run(&trim, in + read, count, haste, out);

			assert_true(fabs((double)written - (double)count / (1 + haste)) < 1.01);
			for (size_t i = 0; i < written; i++) {
				double error = out[i] - sin(2 * M_PI * frequency * position);

				assert_true(position < SV_TRIM_TAPS || fabs(error) < 0.001);
				position += 1 + haste;
			}
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(without_haste_it_only_delays),
		cmocka_unit_test(the_error_is_below_60_db_up_to_15_khz),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
