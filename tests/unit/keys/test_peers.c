#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "keys/identity.h"
#include "keys/peers.h"
#include "support/check.h"

static struct sv_public_key ada, old_ada, altered_ada, bob;
static char folder[32], path[64];
static struct sv_error err;

static struct sv_public_key new_key(void)
{
	struct sv_identity *identity = sv_identity_generate();
	struct sv_public_key key = identity->public_key;

	sv_identity_free(identity);
	return key;
}

static int set_up(void **state)
{
	uint8_t list[SV_PUBLIC_KEY_BYTES_MAX];

	(void)state;
	snprintf(folder, sizeof folder, "/tmp/svoice-test-XXXXXX");
	if (sodium_init() < 0 || !mkdtemp(folder) || chdir(folder) != 0)
		return -1;
	snprintf(path, sizeof path, "%s/peers", folder);
	altered_ada = ada = new_key();
	altered_ada.signing[0] ^= 1;
	bob = new_key();
	return !sv_public_key_decode(&old_ada, list, sv_public_key_encode(list, &ada, 1));
}

static int tear_down(void **state)
{
	(void)state;
	unlink("peers");
	unlink("peers.lock");
	return chdir("/") != 0 || rmdir(folder) != 0;
}

static void keys_are_compared_whole(void **state)
{
	struct sv_public_key calls_only = { .has_file_keys = false };

	(void)state;
	memcpy(calls_only.call, ada.call, sizeof ada.call);
	assert_int_equal(sv_public_key_compare(&ada, &ada), SV_KEYS_SAME);
	assert_int_equal(sv_public_key_compare(&ada, &old_ada), SV_KEYS_FEWER);
	assert_int_equal(sv_public_key_compare(&old_ada, &ada), SV_KEYS_MORE);
	assert_int_equal(sv_public_key_compare(&calls_only, &old_ada), SV_KEYS_MORE);
	assert_int_equal(sv_public_key_compare(&ada, &altered_ada), SV_KEYS_CONFLICT);
	assert_int_equal(sv_public_key_compare(&ada, &bob), SV_KEYS_OTHER_PERSON);
	old_ada.file_ntru[0] ^= 1;
	assert_int_equal(sv_public_key_compare(&ada, &old_ada), SV_KEYS_CONFLICT);
	assert_int_equal(sv_public_key_compare(&old_ada, &ada), SV_KEYS_CONFLICT);
}

static void saving_changes_keys_only_as_far_as_it_is_told(void **state)
{
	const struct {
		const struct sv_public_key *offered;
		enum sv_save_mode mode;
		bool is_accepted;
		const struct sv_public_key *result;
	} steps[] = {
		{ &old_ada, SV_SAVE_KEEP_KEYS, true, &old_ada },
		{ &ada, SV_SAVE_KEEP_KEYS, true, &old_ada },
		{ &ada, SV_SAVE_ADD_KEYS, true, &ada },
		{ &old_ada, SV_SAVE_ADD_KEYS, true, &ada },
		{ &old_ada, SV_SAVE_REPLACE_KEYS, true, &ada },
		{ &altered_ada, SV_SAVE_KEEP_KEYS, false, &ada },
		{ &altered_ada, SV_SAVE_ADD_KEYS, false, &ada },
		{ &bob, SV_SAVE_ADD_KEYS, false, &ada },
		{ &altered_ada, SV_SAVE_REPLACE_KEYS, true, &altered_ada },
		{ &bob, SV_SAVE_REPLACE_KEYS, true, &bob },
	};

	(void)state;
	for (size_t i = 0; i < SV_COUNT(steps); i++) {
		struct sv_peer_change change = { .name = "ada",
			                         .key = steps[i].offered,
			                         .mode = steps[i].mode };
		struct sv_peers list;

		assert_int_equal(sv_peers_save(path, &change, &err), steps[i].is_accepted);
		assert_true(sv_peers_load(&list, path, &err));
		assert_int_equal(list.count, 1);
		assert_memory_equal(&list.peers[0].key, steps[i].result, sizeof ada);
		sv_peers_free(&list);
	}
}

static void write_peer(FILE *out, const char *name, const struct sv_public_key *key)
{
	char text[SV_PUBLIC_KEY_TEXT_SIZE];

	sv_public_key_text(text, key);
	fprintf(out, "%s %s\n", name, text);
}

static void every_peer_is_found_and_a_second_name_undoes_no_pin(void **state)
{
	uint8_t hash[SV_KEY_HASH_BYTES];
	struct sv_peers list;
	char *text, name[16];
	size_t len;
	FILE *out = open_memstream(&text, &len);

	(void)state;
	write_peer(out, "unpinned", &old_ada);
	for (int i = 0; i < 300; i++) {
		snprintf(name, sizeof name, "Peer%d", i);
		randombytes_buf(bob.call, sizeof bob.call);
		write_peer(out, name, i == 150 ? &ada : &bob);
	}
	fclose(out);
	assert_true(sv_peers_parse(&list, text, &err));
	assert_int_equal(list.count, 301);
	for (const struct sv_peer *peer = list.peers + 1; peer < list.peers + list.count; peer++) {
		snprintf(name, sizeof name, "pEER%zu", peer->line - 2);
		sv_public_key_hash(hash, &peer->key);
		assert_ptr_equal(sv_peers_find_name(&list, name), peer);
		assert_ptr_equal(sv_peers_find_call_key(&list, peer->key.call), peer);
		assert_ptr_equal(sv_peers_find_hash(&list, hash), peer);
	}
	sv_public_key_hash(hash, &old_ada);
	assert_null(sv_peers_find_hash(&list, hash));
	assert_null(sv_peers_find_call_key(&list, hash));
	assert_null(sv_peers_find_name(&list, "Peer300"));
	sv_peers_free(&list);
	assert_null(sv_peers_find_name(&list, "Peer0"));
	free(text);
}

#define WITH_KEYS(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_KEYS(keys_are_compared_whole),
		WITH_KEYS(saving_changes_keys_only_as_far_as_it_is_told),
		WITH_KEYS(every_peer_is_found_and_a_second_name_undoes_no_pin),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
