#include "net/server.h"

#include <sodium.h>

#include "support/check.h"

#define PIN "00112233445566778899aabbccddeeff00112233"

static void a_server_is_written_one_way(void **state)
{
	static const char *const good[][2] = {
		{ "Voice.Example.org:8883", "voice.example.org" },
		{ "192.0.2.7:443/" PIN, "192.0.2.7:443/" PIN },
		{ "[2001:DB8::7]/00112233445566778899AABBCCDDEEFF00112233", "2001:db8::7/" PIN },
		{ "[2001:db8::7]:443", "[2001:db8::7]:443" },
	};
	static const char *const bad[] = {
		"", "/" PIN, "a/", "a/" PIN "00", "a b", "a:0", "tls://a"
	};
	char text[SV_SERVER_TEXT_SIZE];
	struct sv_server server;
	struct sv_error err;

	(void)state;
	for (size_t i = 0; i < SV_COUNT(good); i++) {
		assert_true(sv_server_parse(&server, good[i][0], &err));
		assert_string_equal(sv_server_format(text, &server), good[i][1]);
	}
	for (size_t i = 0; i < SV_COUNT(bad); i++)
		assert_false(sv_server_parse(&server, bad[i], &err));
}

static void a_proxy_is_socks_without_a_login(void **state)
{
	struct sv_host proxy;
	struct sv_error err;

	(void)state;
	assert_true(sv_proxy_parse(&proxy, "socks5h://[::1]:9050", &err));
	assert_string_equal(proxy.name, "::1");
	assert_int_equal(proxy.port, 9050);
	assert_false(sv_proxy_parse(&proxy, "http://localhost:3128", &err));
	assert_false(sv_proxy_parse(&proxy, "socks5://al:secret@localhost", &err));
	assert_null(strstr(err.cause, "secret"));
}

static struct sv_lane lane_of(int own, int peer, const char *server_text,
                              enum sv_topic_direction direction)
{
	uint8_t secrets[2][32], keys[2][32];
	struct sv_topic_key key;
	struct sv_server server;
	struct sv_error err;

	for (size_t i = 0; i < 2; i++) {
		memset(secrets[i], i ? peer : own, sizeof secrets[i]);
		crypto_scalarmult_base(keys[i], secrets[i]);
	}
	assert_true(sv_server_parse(&server, server_text, &err));
	assert_true(sv_topic_key_init(&key, secrets[0], keys[0], keys[1], &server));
	return sv_lane_derive(&key, direction, "dial");
}

/* The expected topic was worked out from docs/protocol.md, and pins version 1. */
static void two_people_share_topics_that_differ_by_server_and_direction(void **state)
{
	struct sv_topic hers = lane_of(1, 2, "voice.example.org", SV_TOPIC_TO_PEER).topic;
	struct sv_topic his = lane_of(2, 1, "VOICE.example.org:443/" PIN, SV_TOPIC_FROM_PEER).topic;
	struct sv_topic back = lane_of(2, 1, "voice.example.org", SV_TOPIC_TO_PEER).topic;
	struct sv_topic elsewhere = lane_of(1, 2, "example.org", SV_TOPIC_TO_PEER).topic;
	char text[SV_TOPIC_TEXT_SIZE];

	(void)state;
	assert_string_equal(sv_topic_format(text, &hers), "sv/14b6097de0cf4723f99625c050434a4a");
	assert_true(sv_topic_equal(&hers, &his));
	assert_false(sv_topic_equal(&hers, &back));
	assert_false(sv_topic_equal(&hers, &elsewhere));
}

/* The expected tag was worked out from docs/protocol.md too. */
static void only_what_the_peer_tagged_is_taken(void **state)
{
	struct sv_lane hers = lane_of(1, 2, "voice.example.org", SV_TOPIC_TO_PEER);
	struct sv_lane his = lane_of(2, 1, "voice.example.org", SV_TOPIC_FROM_PEER);
	struct sv_lane back = lane_of(1, 2, "voice.example.org", SV_TOPIC_FROM_PEER);
	uint8_t message[4 + SV_LANE_TAG_BYTES] = "ping", expected[SV_LANE_TAG_BYTES];

	(void)state;
	sv_lane_tag(message + 4, &hers, message, 4);
	from_hex(expected, sizeof expected, "3d75d2e207527e21");
	assert_memory_equal(message + 4, expected, sizeof expected);
	assert_int_equal(sv_lane_verify(&his, message, sizeof message), 4);
	assert_int_equal(sv_lane_verify(&back, message, sizeof message), 0);
	for (size_t i = 0; i < sizeof message; i++) {
		assert_int_equal(sv_lane_verify(&his, message, i), 0);
		message[i] ^= 1;
		assert_int_equal(sv_lane_verify(&his, message, sizeof message), 0);
		message[i] ^= 1;
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_server_is_written_one_way),
		cmocka_unit_test(a_proxy_is_socks_without_a_login),
		cmocka_unit_test(two_people_share_topics_that_differ_by_server_and_direction),
		cmocka_unit_test(only_what_the_peer_tagged_is_taken),
	};

	return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
