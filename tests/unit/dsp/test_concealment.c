#include "support/check.h"

#include <string.h>

#include "base/prng.h"
#include "dsp/concealment.h"
#include "support/tones.h"

enum {
	FRAME = SV_FRAME_SAMPLES,
	LENGTH = 4 * FRAME,
};

static float sound[LENGTH], heard[LENGTH];

/* The second frame is missing, and the codec has left it silent. */
static void pass_with_gap(void)
{
	struct sv_concealment sustain = { 0 };

	memcpy(heard, sound, sizeof heard);
	memset(heard + FRAME, 0, FRAME * sizeof *heard);
	for (size_t n = 0; n < 4; n++)
		sv_concealment_run(&sustain, heard + n * FRAME, n == 1);
}

static void a_pitch_is_carried_through_a_gap_in_phase(void **state)
{
	(void)state;
	const size_t after = 5 * FRAME / 2;

	tone_make(sound, LENGTH, 1.0 / 401, 0.5);
	pass_with_gap();
	for (size_t at = FRAME; at < 2 * FRAME; at += FRAME / 3)
		assert_true(sound_correlation(sound + at, heard + at, FRAME / 3) > 0.85);
	assert_true(sound_rms(heard + FRAME, FRAME) > 0.3 * sound_rms(sound, FRAME));
	assert_memory_equal(heard, sound, FRAME * sizeof *heard);
	assert_memory_equal(heard + after, sound + after, (LENGTH - after) * sizeof *heard);
}

static void noise_is_not_turned_into_a_buzz(void **state)
{
	(void)state;
	struct sv_prng prng = { 1 };

	for (size_t i = 0; i < LENGTH; i++)
		sound[i] = (float)sv_prng_unit(&prng) - 0.5F;
	pass_with_gap();
	assert_true(sound_rms(heard + FRAME, FRAME) == 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pitch_is_carried_through_a_gap_in_phase),
		cmocka_unit_test(noise_is_not_turned_into_a_buzz),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
