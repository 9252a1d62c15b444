#include <sodium.h>

#include "net/punch.h"
#include "support/check.h"

/* RFC 5769, 2.2: the answer that reports 192.0.2.1:32853. */
static const char stun_answer[] =
	"0101003c2112a442b7e7a701bc34d686fa87dfae8022000b7465737420766563746f7220"
	"002000080001a147e112a643000800142b91f599fd9e90c38c7489f92af9ba53f06be7d780280004c07d4c96";

/* Pins version 1, never to change: 10.0.0.2:4000 behind 192.0.2.1:32853, wanting a round back. */
static const char version_1[] = "0101010a0000020fa002c00002018055";

struct outside {
	unsigned asked, told, probed;
	uint8_t request[sizeof(struct sv_stun_request)], message[SV_PUNCH_MESSAGE_MAX];
	size_t message_len;
	struct sv_path paths[SV_ICE_CANDIDATES_MAX];
};

static const struct sv_addresses own = { { { { [10] = 0xff, 0xff, 10, 0, 0, 2 }, 0, 4000 } }, 1 };
static const struct sv_address stun = { { [10] = 0xff, 0xff, 192, 0, 2, 9 }, 0, SV_STUN_PORT };
static struct outside outside;
static struct sv_punch punch;

static void ask(void *context, const struct sv_path *to, const uint8_t *bytes, size_t len)
{
	(void)context;
	assert_true(sv_address_equal(&to->remote, &stun));
	memcpy(outside.request, bytes, len);
	outside.asked++;
}

static void tell(void *context, const uint8_t *message, size_t len)
{
	(void)context;
	memcpy(outside.message, message, outside.message_len = len);
	outside.told++;
}

static void probe(void *context, const struct sv_path *path)
{
	(void)context;
	outside.paths[outside.probed++] = *path;
}

static const struct sv_punch_io io = { &own, &stun, NULL, ask, tell, probe };

static void run_until(const struct sv_punch_io *with, sv_time end)
{
	for (sv_time now = 0; now <= end;)
		now = sv_punch_tick(&punch, with, now);
}

static void take(const char *hex)
{
	uint8_t message[SV_PUNCH_MESSAGE_MAX];

	sv_punch_take_message(&punch, message, from_hex(message, sizeof message, hex));
}

static void what_stun_reports_is_offered(void **state)
{
	uint8_t answer[128], expected[SV_PUNCH_MESSAGE_MAX];
	size_t len = from_hex(answer, sizeof answer, stun_answer);

	(void)state;
	sv_punch_start(&punch, 0);
	run_until(&io, 0);
	assert_false(sv_punch_take_datagram(&punch, answer, len));
	memcpy(answer + 4, outside.request + 4, sizeof outside.request - 4);
	assert_true(sv_punch_take_datagram(&punch, answer, len));
	run_until(&io, 0);
	assert_int_equal(outside.message_len, from_hex(expected, sizeof expected, version_1));
	assert_memory_equal(outside.message, expected, outside.message_len);
}

static void an_offer_is_probed_and_answered_once(void **state)
{
	(void)state;
	take(version_1);
	run_until(&io, 1000 * SV_SECOND);
	assert_int_equal(outside.told, 1);
	assert_int_equal(outside.message[1] & 1, 0);
	assert_int_equal(outside.probed, 2);
	assert_int_equal(outside.paths[0].kind, SV_PATH_LOCAL);
	assert_int_equal(outside.paths[1].kind, SV_PATH_PUNCHED);
	assert_int_equal(outside.paths[1].remote.port, 32853);
	assert_string_equal(sv_punch_obstacle(&punch, 0), "UDP is blocked on your network");
}

static void this_machine_and_whole_networks_are_never_probed(void **state)
{
	(void)state;
	take("0100"
	     "017f0000010035"
	     "01000000000035"
	     "01a9fe00070035"
	     "01e00000010035"
	     "81ff0200000000000000000000000000010035");
	run_until(&io, SV_SECOND);
	assert_true(punch.has_peer);
	assert_int_equal(outside.probed, 0);
}

static void behind_a_proxy_nothing_is_offered_or_probed(void **state)
{
	(void)state;
	sv_punch_start(&punch, 0);
	take(version_1);
	run_until(&(struct sv_punch_io){ NULL, &stun, NULL, ask, tell, probe }, SV_SECOND);
	assert_int_equal(outside.asked + outside.probed, 0);
	assert_int_equal(outside.message_len, 2);
	assert_string_equal(sv_punch_obstacle(&punch, 0), "you use a proxy");
}

static void a_failed_search_is_repeated_ever_more_seldom(void **state)
{
	(void)state;
	sv_punch_start(&punch, 0);
	run_until(&io, 3600 * SV_SECOND);
	assert_in_range(outside.told, 10, 20);
	sv_punch_stop(&punch);
	assert_int_equal(sv_punch_tick(&punch, &io, 4000 * SV_SECOND), SV_NEVER);
}

static int begin(void **state)
{
	(void)state;
	outside = (struct outside){ .asked = 0 };
	sv_punch_init(&punch);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(what_stun_reports_is_offered, begin),
		cmocka_unit_test_setup(an_offer_is_probed_and_answered_once, begin),
		cmocka_unit_test_setup(this_machine_and_whole_networks_are_never_probed, begin),
		cmocka_unit_test_setup(behind_a_proxy_nothing_is_offered_or_probed, begin),
		cmocka_unit_test_setup(a_failed_search_is_repeated_ever_more_seldom, begin),
	};

	return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
