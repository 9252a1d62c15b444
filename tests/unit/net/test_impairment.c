#include "net/impairment.h"
#include "support/check.h"

static void the_link_has_the_loss_bursts_and_delay_asked_for(void **state)
{
	enum {
		PACKETS = 200000
	};
	struct sv_impairment link;
	struct sv_error err;
	double lost = 0, bursts = 0, total_ms = 0;
	bool was_lost = false;

	(void)state;
	assert_true(sv_impairment_parse(&link, "jitter=20,loss=5,burst=3,delay=40,seed=7", &err));
	for (int i = 0; i < PACKETS; i++) {
		sv_time delay = sv_impairment_next(&link);
		bool is_lost = delay == SV_NEVER;

		assert_true(delay >= 40 * SV_MS);
		lost += is_lost;
		bursts += is_lost && !was_lost;
		total_ms += is_lost ? 0 : sv_milliseconds(delay);
		was_lost = is_lost;
	}
	assert_float_equal(100 * lost / PACKETS, 5, 0.3);
	assert_float_equal(lost / bursts, 3, 0.2);
	assert_float_equal(total_ms / (PACKETS - lost), 60, 0.5);
}

static void nonsense_is_refused(void **state)
{
	static const char *const cases[] = { "loss",    "loss=", "loss=101", "delay=-1",
		                             "burst=0", "lag=5", "loss=nan", "loss=5;delay=1" };
	struct sv_impairment link;
	struct sv_error err;

	(void)state;
	for (size_t i = 0; i < SV_COUNT(cases); i++)
		assert_false(sv_impairment_parse(&link, cases[i], &err));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_link_has_the_loss_bursts_and_delay_asked_for),
		cmocka_unit_test(nonsense_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
