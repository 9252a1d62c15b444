#include "support/check.h"

#include <math.h>
#include <string.h>

#include "frame/format.h"

static struct sv_voice_format chosen(const char *codec, double kbit_per_s, unsigned frames)
{
	struct sv_voice_format format;
	struct sv_error err;

	assert_true(sv_voice_format_choose(&format, codec, kbit_per_s, frames, &err));
	return format;
}

static size_t payload_bytes(const char *codec, double kbit_per_s, unsigned frames)
{
	struct sv_voice_format format = chosen(codec, kbit_per_s, frames);

	return sv_voice_payload_bytes(&format);
}

static void expect_refusal(const char *codec, double kbit_per_s, unsigned frames,
                           const char *advice)
{
	struct sv_voice_format format;
	struct sv_error err;

	assert_false(sv_voice_format_choose(&format, codec, kbit_per_s, frames, &err));
	assert_int_equal(err.status, SV_EXIT_USAGE);
	assert_non_null(strstr(err.remedy, advice));
}

static void options_give_the_documented_sizes(void **state)
{
	(void)state;
	assert_int_equal(payload_bytes(NULL, 0, 1), 90);
	assert_int_equal(payload_bytes("opus", 6, 1), 17);
	assert_int_equal(payload_bytes("opus", 128, 3), 1080);
	assert_int_equal(payload_bytes("melp", 0, 1), 7);
	assert_int_equal(payload_bytes("melp", 2.4, 4), 27);
}

static void bad_options_are_explained(void **state)
{
	(void)state;
	expect_refusal("gsm", 0, 1, "--codec opus");
	expect_refusal(NULL, 5.9, 1, "from 6 to 128");
	expect_refusal(NULL, 129, 1, "from 6 to 128");
	expect_refusal(NULL, NAN, 1, "from 6 to 128");
	expect_refusal("melp", 32, 1, "leave out --bitrate");
	expect_refusal(NULL, 0, 0, "from 1 to 8");
	expect_refusal(NULL, 128, 4, "from 1 to 3");
}

static void formats_from_outside_are_checked(void **state)
{
	(void)state;
	static const struct sv_voice_format bad[] = {
		{ 0, 90, 1 },
		{ 3, 90, 1 },
		{ SV_CODEC_OPUS, 0, 1 },
		{ SV_CODEC_OPUS, 16, 1 },
		{ SV_CODEC_OPUS, 361, 1 },
		{ SV_CODEC_OPUS, 90, 9 },
		{ SV_CODEC_MELP, 90, 1 },
	};

	for (size_t i = 0; i < SV_COUNT(bad); i++)
		assert_false(sv_voice_format_valid(&bad[i]));
}

static void ends_agree_on_the_lower_rate_and_the_longer_packet(void **state)
{
	(void)state;
	const struct sv_voice_format all[] = { chosen(NULL, 0, 1), chosen(NULL, 128, 3),
		                               chosen(NULL, 6, 8), chosen("melp", 0, 2) };

	for (size_t i = 0; i < SV_COUNT(all); i++)
		for (size_t k = 0; k < SV_COUNT(all); k++) {
			struct sv_voice_format agreed = sv_voice_format_agree(&all[i], &all[k]);

			assert_true(sv_voice_format_valid(&agreed));
			assert_int_equal(agreed.frame_bytes,
			                 SV_MIN(all[i].frame_bytes, all[k].frame_bytes));
			assert_int_equal(
				agreed.frames_per_packet,
				SV_MAX(all[i].frames_per_packet, all[k].frames_per_packet));
		}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_give_the_documented_sizes),
		cmocka_unit_test(bad_options_are_explained),
		cmocka_unit_test(formats_from_outside_are_checked),
		cmocka_unit_test(ends_agree_on_the_lower_rate_and_the_longer_packet),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
