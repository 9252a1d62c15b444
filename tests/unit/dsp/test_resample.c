#include "support/check.h"

#include <math.h>

#include "base/prng.h"
#include "dsp/resample.h"
#include "support/tones.h"

enum {
	LENGTH = 9600,
	ROOM = 7 * LENGTH,
};

static float in[LENGTH], out[ROOM], again[ROOM];

static struct sv_resampler *create(unsigned from, unsigned to)
{
	struct sv_error err;
	struct sv_resampler *resampler = sv_resampler_new(from, to, SV_RESAMPLE_VOICE, &err);

	assert_non_null(resampler);
	return resampler;
}

static size_t convert_whole(struct sv_resampler *resampler)
{
	size_t taken = LENGTH;
	size_t count =
		sv_resample(resampler, in, &taken, out, sv_resampler_room(resampler, LENGTH));

	assert_int_equal(taken, LENGTH);
	return count;
}

static void pitch_level_and_delay_are_as_stated(void **state)
{
	(void)state;
	static const unsigned rates[] = { 8000, 44100, 48000, 96000 };

	for (size_t i = 0; i < SV_COUNT(rates); i++) {
		struct sv_resampler *resampler = create(rates[i], 48000);

		tone_make(in, LENGTH, 440.0 / rates[i], 0.5);

		size_t count = convert_whole(resampler), delay = sv_resampler_delay(resampler);

		assert_in_range(count, LENGTH * 48000 / rates[i] - 1,
		                LENGTH * 48000 / rates[i] + 1);
		tone_make(again, count, 440.0 / 48000, 0.5);
		assert_true(sound_correlation(again, out + delay, count - delay) > 0.999);
		assert_float_equal(tone_amplitude(out, count, 440.0 / 48000), 0.5, 0.005);
		sv_resampler_free(resampler);
	}
}

static void the_size_of_the_pieces_does_not_matter(void **state)
{
	(void)state;
	struct sv_resampler *whole = create(44100, 48000), *pieces = create(44100, 48000);
	struct sv_prng prng = { 1 };
	size_t read = 0, written = 0;

	tone_make(in, LENGTH, 0.01, 0.5);
	while (read < LENGTH) {
		size_t taken = sv_prng_below(&prng, 300), room = sv_prng_below(&prng, 300);

		taken = SV_MIN(taken, LENGTH - read);
		written += sv_resample(pieces, in + read, &taken, again + written, room);
		read += taken;
	}
	assert_in_range(convert_whole(whole), written, written + 1);
	assert_memory_equal(out, again, written * sizeof *out);
	sv_resampler_free(whole);
	sv_resampler_free(pieces);
}

static void what_the_lower_rate_cannot_hold_is_removed(void **state)
{
	(void)state;
	struct sv_resampler *resampler = create(48000, 8000);

	tone_make(in, LENGTH, 5000.0 / 48000, 0.5);
	assert_true(sound_rms(out + 100, convert_whole(resampler) - 100) < 0.001);
	sv_resampler_free(resampler);
}

static void absurd_rates_are_refused(void **state)
{
	(void)state;
	struct sv_error err;

	assert_null(sv_resampler_new(0, 48000, SV_RESAMPLE_VOICE, &err));
	assert_null(sv_resampler_new(48000, SV_RESAMPLE_RATE_MAX + 1, SV_RESAMPLE_VOICE, &err));
	assert_string_equal(err.cause, "cannot convert sound from 48000 Hz to 768001 Hz");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pitch_level_and_delay_are_as_stated),
		cmocka_unit_test(the_size_of_the_pieces_does_not_matter),
		cmocka_unit_test(what_the_lower_rate_cannot_hold_is_removed),
		cmocka_unit_test(absurd_rates_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
