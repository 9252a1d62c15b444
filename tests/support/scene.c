#include "scene.h"

struct world *world;
struct party *caller, *listener;

void scene_begin(uint64_t seed, const struct sv_terms *of_caller,
                 const struct sv_terms *of_listener)
{
	if (world)
		world_free(world);
	world = world_new(seed);
	caller = world_add(world, false, of_caller);
	listener = world_add(world, true, of_listener);
}

void scene_connect(void)
{
	world_dial(caller, listener);
	assert_true(world_await(caller, SV_EVENT_ANSWERED, 30 * SV_SECOND));
	assert_true(listener->in_call);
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
