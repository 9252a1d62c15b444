#include "scene.h"

struct world *world;
struct party *caller, *listener;

enum scene_kind scene_kind;

int scene_run(const struct CMUnitTest *tests, size_t count, enum scene_kind first,
              enum scene_kind last)
{
	static const char *const names[] = { "version 1", "strangers", "pinned peers" };
	int failures = 0;

	for (scene_kind = first; scene_kind <= last; scene_kind++) {
		print_message("%s\n", names[scene_kind]);
		failures += _cmocka_run_group_tests(names[scene_kind], tests, count, NULL, NULL);
	}
	return failures;
}

void scene_begin(uint64_t seed, const struct sv_terms *of_caller,
                 const struct sv_terms *of_listener)
{
	if (world)
		world_free(world);
	world = world_new(seed);
	world->protocol = scene_kind == SCENE_V1 ? 1 : 2;
	caller = world_add(world, false, of_caller);
	listener = world_add(world, true, of_listener);
	if (scene_kind == SCENE_PINNED) {
		caller->saved[0] = &listener->identity->public_key;
		listener->saved[0] = &caller->identity->public_key;
	}
}

void scene_dial(void)
{
	world_dial_as(caller, (struct sv_dial){ .peer = caller->saved[0] });
	world_add_path(caller, listener->address, WORLD_UDP);
}

void scene_connect(void)
{
	scene_dial();
	assert_true(world_await(caller, SV_EVENT_ANSWERED, 30 * SV_SECOND));
	assert_true(listener->in_call || world_await(listener, SV_EVENT_ANSWERED, 10 * SV_SECOND));
	assert_int_equal(caller->last[SV_EVENT_ANSWERED].protocol, scene_kind == SCENE_V1 ? 1 : 2);
	assert_string_equal(caller->words, listener->words);
}

void assert_ends(struct party *party, enum sv_end_reason reason, sv_time limit)
{
	if (party->in_call || party->seen[SV_EVENT_ENDED] == 0)
		assert_true(world_await(party, SV_EVENT_ENDED, limit));
	assert_int_equal(party->last[SV_EVENT_ENDED].reason, reason);
}

int scene_set_up(void **state)
{
	(void)state;
	scene_begin(1, NULL, NULL);
	return 0;
}

int scene_tear_down(void **state)
{
	(void)state;
	world_free(world);
	world = NULL;
	return 0;
}
