/* What most channel tests start from: a world with a caller and a listener. */
#pragma once

#include "channel/wire.h"
#include "check.h"
#include "world.h"

extern struct world *world;
extern struct party *caller, *listener;

/* How the scene's two parties know each other. */
enum scene_kind {
	SCENE_V1,
	SCENE_STRANGERS,
	SCENE_PINNED,
	SCENE_KINDS
};

extern enum scene_kind scene_kind;

/* Runs the tests once in each kind of scene from `first` to `last`, and counts the failures. */
int scene_run(const struct CMUnitTest *tests, size_t count, enum scene_kind first,
              enum scene_kind last);

/* Ends any earlier scene. NULL preferences are the defaults. */
void scene_begin(uint64_t seed, const struct sv_terms *of_caller,
                 const struct sv_terms *of_listener);

/* By the saved key, if there is one. */
void scene_dial(void);

/* Dials, and fails the test unless both ends are answered. */
void scene_connect(void);

/* Fails the test unless the party's call has ended, or does within `limit`, for this reason. */
void assert_ends(struct party *party, enum sv_end_reason reason, sv_time limit);

int scene_set_up(void **state);
int scene_tear_down(void **state);

typedef void **test_state;

#define UNUSED_STATE test_state state __attribute__((unused))
#define scene_test(test) cmocka_unit_test_setup_teardown(test, scene_set_up, scene_tear_down)
