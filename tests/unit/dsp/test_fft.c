#include "support/check.h"

#include <math.h>

#include "dsp/band_filter.h"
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

static double shaped_db(double hz)
{
	static struct sv_bands bands;
	struct sv_band_filter shaper = { 0 };
	float recent[SV_BANDS_FFT], gain[SV_BANDS], frame[SV_FRAME_SAMPLES];

	sv_bands_init(&bands);
	for (size_t band = 0; band < SV_BANDS; band++)
		gain[band] = bands.edge[band] * SV_SAMPLE_RATE / SV_BANDS_FFT < 2000 ? 1 : 0.01F;
	for (size_t i = 0; i < SV_BANDS_FFT; i++)
		recent[i] = (float)(M_SQRT2 * sin(2 * M_PI * hz * (double)i / SV_SAMPLE_RATE));
	sv_band_filter_run(&shaper, &bands, recent, gain, frame);
	return level_db(frame, NULL, 0.005, 0.02);
}

static void the_shaper_gives_each_band_its_gain(void **state)
{
	(void)state;
	assert_float_equal(shaped_db(1000), 0, 0.2);
	assert_float_equal(shaped_db(4000), -40, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_agrees_with_the_definition_and_inverts),
		cmocka_unit_test(bands_rise_and_add_up_to_the_power),
		cmocka_unit_test(the_shaper_gives_each_band_its_gain),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
