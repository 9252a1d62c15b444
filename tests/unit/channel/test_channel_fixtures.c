/* Each version as it was recorded. These files never change: a failure here is a break on the wire.
 */
#include <json.h>
#include <openssl/x509.h>
#include <stdio.h>
#include <stdlib.h>

#include "channel/receiver.h"
#include "crypto/rsa/evp.h"
#include "support/scene.h"

static const char *fixture(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof path, "%s/tests/fixtures/%s", getenv("SVOICE_SOURCE"), name);
	return path;
}

static const char *text_of(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

static size_t datagram_at(uint8_t *bytes, json_object *list, size_t index)
{
	return from_hex(bytes, SV_DATAGRAM_MAX,
	                json_object_get_string(json_object_array_get_idx(list, index)));
}

static struct party *add_recorded(const char *identity, bool listens)
{
	struct sv_error err;
	struct party *party =
		world_add_as(world, sv_identity_open(fixture(identity), SV_IDENTITY_EXISTING, &err),
	                     listens, NULL);

	party->prng.state = listens;
	return party;
}

/* With the random bytes of the recording, an end must take the other's datagrams as it did then. */
static void replay(json_object *recording, bool listens)
{
	json_object *heard = json_object_object_get(recording, listens ? "caller" : "listener");
	struct sv_address other = world_address(9);
	uint8_t bytes[SV_DATAGRAM_MAX];
	struct party *party = add_recorded("keys-v1/identity", listens);

	if (!listens)
		world_dial(party, &(struct party){ .address = other });
	for (size_t i = 0; i < json_object_array_length(heard); i++)
		world_inject(party, &other, bytes, datagram_at(bytes, heard, i));
	assert_string_equal(party->words, text_of(recording, "words"));
	assert_true(party->heard >= 3);
	if (listens)
		assert_ends(party, SV_END_PEER_HUNG_UP, 0);
}

static void both_ends_of_the_recorded_call_replay(UNUSED_STATE)
{
	json_object *recording = json_object_from_file(fixture("channel-v1/call.json"));

	assert_non_null(recording);
	replay(recording, true);
	replay(recording, false);
	json_object_put(recording);
}

static const uint8_t recorded_psk[SV_PSK_BYTES] = { 1, 2, 3 };

/* In `first contact` the listener has pinned the caller, so there is a challenge too. */
static void begin_version_2(const char *name)
{
	const uint8_t *psk = strcmp(name, "pairing") == 0 ? recorded_psk : NULL;

	world->protocol = 2;
	caller = add_recorded("files/identity", false);
	listener = add_recorded("keys-v1/identity", true);
	listener->saved[0] = &caller->identity->public_key;
	sv_channel_listen(listener->channel, &(struct sv_listening){ .listens = true,
	                                                             .preferences = listener->terms,
	                                                             .psk = psk });
	world_dial_as(caller, (struct sv_dial){ .peer = strcmp(name, "saved") == 0
	                                                        ? &listener->identity->public_key
	                                                        : NULL,
	                                        .psk = psk });
	world_add_path(caller, listener->address, WORLD_SERVER);
}

static void replay_version_2(json_object *recording, struct party *to, const struct party *from)
{
	json_object *heard =
		json_object_object_get(recording, from == caller ? "caller" : "listener");
	struct flight flight = { .transport = WORLD_SERVER, .from = from->address };

	for (size_t i = 0; i < json_object_array_length(heard); i++) {
		flight.len = datagram_at(flight.bytes, heard, i);
		world_land(to, &flight);
	}
	assert_string_equal(to->words, text_of(recording, "words"));
	assert_int_equal(sv_public_key_compare(&from->identity->public_key, &to->peer),
	                 SV_KEYS_SAME);
	assert_true(to->heard >= 3 && to->messages == 1);
}

static void both_ends_of_each_handshake_of_version_2_replay(UNUSED_STATE)
{
	static const char *const names[] = { "saved", "first contact", "pairing" };
	json_object *calls = json_object_from_file(fixture("channel-v2/calls.json"));

	for (size_t i = 0; i < SV_COUNT(names); i++) {
		json_object *recording = json_object_object_get(calls, names[i]);

		assert_non_null(recording);
		scene_begin(1, NULL, NULL);
		begin_version_2(names[i]);
		replay_version_2(recording, listener, caller);
		replay_version_2(recording, caller, listener);
		assert_ends(listener, SV_END_PEER_HUNG_UP, 0);
	}
	json_object_put(calls);
}

static void load_frame_key(union sv_frame_secret *key, const struct sv_suite *suite,
                           const char *hex)
{
	uint8_t der[2048];
	const uint8_t *start = der;

	if (suite->id == SV_SUITE_NTRU) {
		from_hex(key->ntru, sizeof key->ntru, hex);
	} else if (suite->calls_only) {
		EVP_PKEY *rsa =
			d2i_AutoPrivateKey(NULL, &start, (long)from_hex(der, sizeof der, hex));

		assert_true(rsa && sv_rsa_private_from_evp(&key->rsa, rsa));
		EVP_PKEY_free(rsa);
	}
}

static void open_packets(json_object *recording, const struct sv_suite *suite)
{
	static union sv_frame_secret frame_key;
	static struct sv_receiver receiver;
	json_object *packets = json_object_object_get(recording, "packets");
	uint8_t chain[SV_SECRET_BYTES], bytes[SV_DATAGRAM_MAX];
	struct sv_wire_datagram opened;

	from_hex(chain, sizeof chain, text_of(recording, "chain"));
	load_frame_key(&frame_key, suite, text_of(recording, "frame_key"));
	sv_receiver_start(&receiver,
	                  &(struct sv_terms){ .format = SV_VOICE_FORMAT_DEFAULT, .suite = suite },
	                  1, chain, &frame_key, 0);
	assert_int_equal(json_object_array_length(packets), 3);
	for (size_t i = 0; i < 3; i++) {
		size_t len = datagram_at(bytes, packets, i);

		assert_int_equal(sv_receiver_open(&receiver, &opened, bytes, len, 0), SV_TAKEN);
		for (size_t at = 0; at < SV_INBAND_BYTES + SV_OPUS_BYTES_DEFAULT; at++)
			assert_int_equal(opened.bytes[SV_HEADER_BYTES + at], at);
	}
}

static void the_recorded_packets_of_every_suite_open(UNUSED_STATE)
{
	json_object *suites = json_object_from_file(fixture("channel-v1/packets.json"));

	for (size_t i = 0; i < SV_SUITE_COUNT; i++) {
		json_object *recording = json_object_object_get(suites, sv_suites[i].name);

		assert_non_null(recording);
		open_packets(recording, &sv_suites[i]);
	}
	json_object_put(suites);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(both_ends_of_the_recorded_call_replay),
		scene_test(both_ends_of_each_handshake_of_version_2_replay),
		scene_test(the_recorded_packets_of_every_suite_open),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
