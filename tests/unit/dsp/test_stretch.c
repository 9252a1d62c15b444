#include "support/check.h"

#include <stdlib.h>
#include <string.h>

#include "base/prng.h"
#include "dsp/stretch.h"
#include "support/tones.h"

enum {
	LENGTH = SV_PERIOD_MAX + SV_FRAME_SAMPLES,
};

static float sound[LENGTH], spliced[LENGTH];
static float *const frame = sound + SV_PERIOD_MAX;

static void a_steady_pitch_is_spliced_without_trace(void **state)
{
	(void)state;
	for (int period = SV_PERIOD_MIN + 1; period <= SV_PERIOD_MAX; period += 37) {
		static float longer[2 * LENGTH];

		tone_make(longer, SV_COUNT(longer), 1.0 / period, 0.5);
		memcpy(sound, longer, sizeof sound);

		struct sv_splice both[] = { sv_splice_find(frame, SV_PERIOD_MIN, SV_PERIOD_MAX),
			                    sv_splice_find(frame, -SV_PERIOD_MAX, -SV_PERIOD_MIN) };

		for (size_t way = 0; way < SV_COUNT(both); way++) {
			size_t count = sv_splice_apply(frame, both[way].offset, spliced);

			assert_int_equal(both[way].offset % period, 0);
			assert_true(both[way].likeness > 0.999);
			assert_int_equal(count, SV_FRAME_SAMPLES - both[way].offset);
			for (size_t i = 0; i < count; i++)
				assert_float_equal(spliced[i], longer[SV_PERIOD_MAX + i], 1e-5);
		}
	}
}

static void any_splice_joins_its_neighbours_smoothly(void **state)
{
	(void)state;
	tone_make(sound, LENGTH, 1.0 / 333, 0.5);
	for (int offset = -SV_PERIOD_MAX; offset <= SV_PERIOD_MAX; offset += 45) {
		size_t count = sv_splice_apply(frame, offset, spliced);

		assert_float_equal(spliced[0], frame[0], 1e-4);
		assert_float_equal(spliced[count - 1], frame[SV_FRAME_SAMPLES - 1], 1e-4);
		assert_true(sound_roughness(spliced, count) < 2 * sound_roughness(sound, LENGTH));
	}
}

static void noise_and_silence_offer_no_good_seam(void **state)
{
	(void)state;
	struct sv_prng prng = { 1 };

	for (size_t i = 0; i < LENGTH; i++)
		sound[i] = (float)sv_prng_unit(&prng) - 0.5F;
	assert_true(sv_splice_find(frame, SV_PERIOD_MIN, SV_PERIOD_MAX).likeness < 0.4);
	memset(sound, 0, sizeof sound);
	assert_true(sv_splice_find(frame, SV_PERIOD_MIN, SV_PERIOD_MAX).likeness == 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_steady_pitch_is_spliced_without_trace),
		cmocka_unit_test(any_splice_joins_its_neighbours_smoothly),
		cmocka_unit_test(noise_and_silence_offer_no_good_seam),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
