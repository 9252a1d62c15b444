#include "support/check.h"

#include <math.h>

#include "base/prng.h"
#include "dsp/drift_resampler.h"
#include "support/tones.h"

enum {
	LENGTH = 48000,
};

static float in[LENGTH], out[2 * LENGTH];
static struct sv_drift_resampler trim;

static void without_haste_it_only_delays(void **state)
{
	(void)state;
	tone_make(in, LENGTH, 0.3, 0.5);
	sv_drift_resampler_init(&trim);
	assert_int_equal(sv_drift_resampler_run(&trim, in, 1000, 0, out), 1000);
	for (size_t i = SV_DRIFT_DELAY; i < 1000; i++)
		assert_float_equal(out[i], in[i - SV_DRIFT_DELAY], 1e-6);
}

/* The haste jumps about between pieces, and every sample must still lie on the tone. */
static void the_error_is_below_60_db_up_to_15_khz(void **state)
{
	(void)state;
	static const double hertz[] = { 100, 3000, 15000 };
	struct sv_prng prng = { 1 };

	for (size_t f = 0; f < SV_COUNT(hertz); f++) {
		double position = -SV_DRIFT_DELAY, frequency = hertz[f] / 48000;

		tone_make(in, LENGTH, frequency, 1);
		sv_drift_resampler_init(&trim);
		for (size_t read = 0, count; read < LENGTH - SV_DRIFT_INPUT_MAX; read += count) {
			double haste = SV_DRIFT_MAX * (2 * sv_prng_unit(&prng) - 1);

			count = 1 + sv_prng_below(&prng, SV_DRIFT_INPUT_MAX);

			size_t written =
				sv_drift_resampler_run(&trim, in + read, count, haste, out);

			assert_true(fabs((double)written - (double)count / (1 + haste)) < 1.01);
			for (size_t i = 0; i < written; i++) {
				double error = out[i] - sin(2 * M_PI * frequency * position);

				assert_true(position < SV_DRIFT_TAPS || fabs(error) < 0.001);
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
