#include "net/address.h"
#include "support/check.h"

static void addresses_read_and_write_as_people_do(void **state)
{
	static const char *const cases[][2] = {
		{ "192.0.2.7", "192.0.2.7:7864" },
		{ "192.0.2.7:9", "192.0.2.7:9" },
		{ "2001:db8::7", "[2001:db8::7]:7864" },
		{ "[2001:DB8::7]", "[2001:db8::7]:7864" },
		{ "[2001:db8::7]:65535", "[2001:db8::7]:65535" },
		{ "::ffff:192.0.2.7", "192.0.2.7:7864" },
		{ "fe80::7%lo", "[fe80::7%lo]:7864" },
		{ "[fe80::7%lo]:9", "[fe80::7%lo]:9" },
	};
	char text[SV_ADDRESS_TEXT_MAX];
	struct sv_addresses found;
	struct sv_error err;

	(void)state;
	for (size_t i = 0; i < SV_COUNT(cases); i++) {
		assert_true(sv_address_resolve(&found, cases[i][0], SV_DEFAULT_PORT, &err));
		assert_int_equal(found.count, 1);
		assert_string_equal(sv_address_format(text, &found.at[0], 0), cases[i][1]);
	}
}

static void bad_addresses_are_usage_errors(void **state)
{
	static const char *const cases[] = {
		"",
		":9",
		"192.0.2.7:",
		"192.0.2.7:0",
		"192.0.2.7:65536",
		"192.0.2.7:-1",
		"192.0.2.7:9x",
		"192.0.2",
		"192.0.2.256",
		"7864",
		"[::1",
		"[::1]9",
		"[]:9",
		"1:2:3",
		"fe80::7",
		"fe80::7%absent0",
		"udp://192.0.2.7",
	};
	struct sv_addresses found;
	struct sv_error err;

	(void)state;
	for (size_t i = 0; i < SV_COUNT(cases); i++) {
		assert_false(sv_address_resolve(&found, cases[i], SV_DEFAULT_PORT, &err));
		assert_int_equal(err.status, SV_EXIT_USAGE);
	}
}

static void a_listener_takes_a_port_an_address_or_both(void **state)
{
	static const char *const cases[][2] = {
		{ NULL, "[::]:7864" },        { "9000", "[::]:9000" },
		{ ":9000", "[::]:9000" },     { "127.0.0.1", "127.0.0.1:7864" },
		{ "0.0.0.0:9", "0.0.0.0:9" }, { "[::1]:9", "[::1]:9" },
	};
	char text[SV_ADDRESS_TEXT_MAX];
	struct sv_address address;
	struct sv_error err;

	(void)state;
	for (size_t i = 0; i < SV_COUNT(cases); i++) {
		assert_true(sv_address_for_listening(&address, cases[i][0], &err));
		assert_string_equal(sv_address_format(text, &address, 0), cases[i][1]);
	}
}

static void reach_is_known_at_the_edges_of_each_range(void **state)
{
	static const struct {
		const char *text;
		enum sv_reach reach;
	} cases[] = {
		{ "127.9.9.9", SV_REACH_MACHINE },       { "169.254.1.1", SV_REACH_LINK },
		{ "172.15.255.255", SV_REACH_INTERNET }, { "172.16.0.0", SV_REACH_NETWORK },
		{ "172.31.255.255", SV_REACH_NETWORK },  { "172.32.0.0", SV_REACH_INTERNET },
		{ "100.127.0.1", SV_REACH_NETWORK },     { "100.128.0.1", SV_REACH_INTERNET },
		{ "fd00::1", SV_REACH_NETWORK },         { "2001:db8::1", SV_REACH_INTERNET },
	};
	struct sv_address address;
	struct sv_error err;

	(void)state;
	for (size_t i = 0; i < SV_COUNT(cases); i++) {
		assert_true(sv_address_for_listening(&address, cases[i].text, &err));
		assert_int_equal(sv_address_reach(&address), cases[i].reach);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(addresses_read_and_write_as_people_do),
		cmocka_unit_test(bad_addresses_are_usage_errors),
		cmocka_unit_test(a_listener_takes_a_port_an_address_or_both),
		cmocka_unit_test(reach_is_known_at_the_edges_of_each_range),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
