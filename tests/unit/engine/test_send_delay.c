#include "engine/send_delay.h"
#include "support/check.h"

static void rare_overruns_and_quiet_frames_leave_the_margin_alone(void **state)
{
	struct sv_send_delay delay = { .margin = SV_MS, .most = SV_FRAME_NS / 2 };

	(void)state;
	for (int tick = 0; tick < 10000; tick++)
		sv_send_delay_observe(&delay, tick % 100 ? SV_MS / 10 : 9 * SV_MS);
	assert_int_equal(delay.margin, SV_MS);
}

static void steady_overruns_widen_it_to_cover_them_but_not_without_end(void **state)
{
	struct sv_send_delay delay = { .margin = SV_MS, .most = SV_FRAME_NS / 2 };

	(void)state;
	for (int tick = 0; tick < 20; tick++)
		sv_send_delay_observe(&delay, 3 * SV_MS);
	assert_in_range(delay.margin, 3 * SV_MS, 3500 * SV_US);
	for (int tick = 0; tick < 100; tick++)
		sv_send_delay_observe(&delay, SV_SECOND);
	assert_true(delay.margin < SV_FRAME_NS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rare_overruns_and_quiet_frames_leave_the_margin_alone),
		cmocka_unit_test(steady_overruns_widen_it_to_cover_them_but_not_without_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
