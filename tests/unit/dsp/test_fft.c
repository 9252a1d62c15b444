#include "support/check.h"

#include <math.h>

#include "dsp/band_filter.h"
#include "dsp/echo/half_rate.h"
#include "support/babble.h"

static void it_agrees_with_the_definition_and_inverts(void **state)
{
	static struct sv_fft fft;
	static struct sv_spectrum spectrum;

	(void)state;
	for (size_t size = 32; size <= SV_FFT_MAX; size *= 2) {
		float samples[SV_FFT_MAX] = { 0 }, back[SV_FFT_MAX];

		add_hiss(samples, size, 1, size);
		sv_fft_init(&fft, size);
		sv_fft_forward(&fft, samples, &spectrum);
		for (size_t bin = 0; bin <= size / 2; bin += bin < 32 ? 1 : 16) {
			double re = 0, im = 0;

			for (size_t i = 0; i < size; i++) {
				re += samples[i] * cos(2 * M_PI * (double)(i * bin) / (double)size);
				im -= samples[i] * sin(2 * M_PI * (double)(i * bin) / (double)size);
			}
			assert_true(hypot(spectrum.re[bin] - re, spectrum.im[bin] - im) < 1e-3);
		}
		sv_fft_inverse(&fft, &spectrum, back);
		for (size_t i = 0; i < size; i++)
			assert_true(fabsf(back[i] - samples[i]) < 1e-5F);
	}
}

static void bands_rise_and_add_up_to_the_power(void **state)
{
	static struct sv_bands bands;
	float recent[SV_BANDS_FFT], power[SV_BANDS], total = 0;

	(void)state;
	sv_bands_init(&bands);
	for (size_t i = 0; i < SV_BANDS_FFT; i++)
		recent[i] = sinf((float)i / 7);
	sv_bands_measure(&bands, recent, power);
	for (size_t band = 0; band < SV_BANDS; band++) {
		assert_true(bands.edge[band] < bands.edge[band + 1]);
		total += power[band];
	}
	assert_float_equal(total, 0.5, 0.01);
}

static double filtered_db(double hz)
{
	static struct sv_bands bands;
	struct sv_band_filter filter = { 0 };
	float recent[SV_BANDS_FFT], gain[SV_BANDS], frame[SV_FRAME_SAMPLES];

	sv_bands_init(&bands);
	for (size_t band = 0; band < SV_BANDS; band++)
		gain[band] = bands.edge[band] * SV_SAMPLE_RATE / SV_BANDS_FFT < 2000 ? 1 : 0.01F;
	for (size_t i = 0; i < SV_BANDS_FFT; i++)
		recent[i] = (float)(M_SQRT2 * sin(2 * M_PI * hz * (double)i / SV_SAMPLE_RATE));
	sv_band_filter_run(&filter, &bands, recent, gain, 0.1F, frame);
	return level_db(frame, NULL, 0.005, 0.02);
}

static void the_filter_gives_each_band_its_gain(void **state)
{
	(void)state;
	assert_float_equal(filtered_db(1000), 0, 0.2);
	assert_float_equal(filtered_db(4000), -40, 1);
	assert_float_equal(filtered_db(12000), -20, 1);
}

/* A tone after going to half rate and back, less `share` of the tone itself. */
static double converted_db(double hz, float share)
{
	struct sv_decimator decimator = { 0 };
	struct sv_interpolator interpolator = { 0 };
	float tone[SV_FRAME_SAMPLES], delayed[SV_FRAME_SAMPLES], half[SV_HALF_FRAME];

	for (int i = 0; i < SV_FRAME_SAMPLES; i++) {
		double turn = 2 * M_PI * hz / SV_SAMPLE_RATE;

		tone[i] = (float)(M_SQRT2 * sin(turn * i));
		delayed[i] = share * (float)(M_SQRT2 * sin(turn * (i - 4 * SV_HALF_DELAY)));
	}
	sv_decimate(&decimator, tone, half);
	sv_interpolate(&interpolator, half, tone);
	return level_db(tone, delayed, 0.005, 0.02);
}

static void half_rate_keeps_speech_and_folds_nothing_on_to_it(void **state)
{
	(void)state;
	for (int hz = 100; hz <= 8500; hz += 400) {
		assert_true(converted_db(hz, 1) < -70);
		assert_true(converted_db(24000 - hz, 0) < -70);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_agrees_with_the_definition_and_inverts),
		cmocka_unit_test(bands_rise_and_add_up_to_the_power),
		cmocka_unit_test(the_filter_gives_each_band_its_gain),
		cmocka_unit_test(half_rate_keeps_speech_and_folds_nothing_on_to_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
