/* Where a call's keys are kept, and for how long. The puppet knows them, so they can be looked for
 * in the memory that is left out of core dumps. */
#include <stdio.h>
#include <stdlib.h>

#include "support/puppet.h"
#include "support/scene.h"

#define GUARDED_BYTES_MAX (1 << 20) /* sanitizers keep vast mappings out of core dumps too */

static bool mapping_holds(const char *heading, const uint8_t *secret)
{
	char *rest;
	uintptr_t start = strtoul(heading, &rest, 16), end = strtoul(rest + 1, &rest, 16);
	const void *memory = (const void *)start; /* NOLINT(performance-no-int-to-ptr) */

	return rest[1] == 'r' && rest[2] == 'w' && end - start <= GUARDED_BYTES_MAX &&
	       memmem(memory, end - start, secret, SV_SECRET_BYTES);
}

static bool is_guarded(const uint8_t secret[static SV_SECRET_BYTES])
{
	FILE *maps = fopen("/proc/self/smaps", "r");
	char line[PATH_MAX + 128], heading[sizeof line] = "";
	bool found = false;

	assert_non_null(maps);
	while (fgets(line, sizeof line, maps)) {
		if (line[strspn(line, "0123456789abcdef")] == '-')
			memcpy(heading, line, sizeof heading);
		else if (strncmp(line, "VmFlags:", 8) == 0 && strstr(line, " dd"))
			found |= mapping_holds(heading, secret);
	}
	fclose(maps);
	return found;
}

static void keys_are_guarded_and_wiped_once_they_are_past(UNUSED_STATE)
{
	static const uint8_t contents[SV_INBAND_BYTES + SV_OPUS_BYTES_DEFAULT];
	struct sv_terms terms = { .format = SV_VOICE_FORMAT_DEFAULT, .suite = SV_SUITE_DEFAULT };
	struct sv_epoch_key incoming[2], outgoing[2];
	struct puppet puppet;

	listener->answers = false;
	listener->hears_any = true;
	puppet_call(&puppet, listener, &terms, NULL, 0);
	struct sv_call_secrets chains = puppet.secrets;

	assert_true(is_guarded(listener->identity->call_secret));
	assert_true(is_guarded(chains.sending.voice));
	assert_false(is_guarded(puppet.handshake.noise.chain) ||
	             is_guarded(puppet.handshake.noise.key));

	sv_channel_answer(listener->channel, listener->call);
	world_run(world, SV_SECOND);
	puppet_send_key(&puppet);
	puppet_send_voice(&puppet, terms.suite, 0, contents, sizeof contents);
	assert_false(is_guarded(chains.sending.voice) || is_guarded(chains.receiving.voice));
	for (size_t epoch = 0; epoch < 2; epoch++) {
		sv_epoch_next(&incoming[epoch], chains.sending.voice, terms.suite);
		sv_epoch_next(&outgoing[epoch], chains.receiving.voice, terms.suite);
	}
	assert_true(is_guarded(incoming[0].cipher_secret) && is_guarded(outgoing[0].cipher_secret));

	listener->counter = SV_EPOCH_LENGTH;
	puppet_send_voice(&puppet, terms.suite, SV_EPOCH_LENGTH, contents, sizeof contents);
	world_run(world, SV_OLD_EPOCH_LIFETIME);
	assert_false(is_guarded(incoming[0].cipher_secret) ||
	             is_guarded(outgoing[0].cipher_secret));
	assert_true(is_guarded(incoming[1].cipher_secret) && is_guarded(outgoing[1].cipher_secret));

	world_hang_up(listener);
	assert_ends(listener, SV_END_HUNG_UP, SV_SECOND);
	sv_sender_free(listener->sender);
	listener->sender = NULL;
	assert_false(is_guarded(incoming[1].cipher_secret) ||
	             is_guarded(outgoing[1].cipher_secret));
	puppet_free(&puppet);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scene_test(keys_are_guarded_and_wiped_once_they_are_past),
	};

	return scene_run(tests, SV_COUNT(tests), SCENE_V1, SCENE_STRANGERS);
}
