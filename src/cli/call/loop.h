/* The main thread of `svoice call` and `svoice listen`: it passes the user's commands to an
 * endpoint and shows its events, through one call or call after call. It never waits for its own
 * output. */
#pragma once

#include "cli/call/settings.h"
#include "engine/settings.h"
#include "keys/peers.h"
#include "net/invitation.h"

enum sv_prompt {
	SV_PROMPT_NONE,
	SV_PROMPT_NAME, /* of `named`, whose words were compared; its call may be over */
	SV_PROMPT_COMMAND,
	SV_PROMPT_REPLY,
};

struct sv_call_loop {
	const struct sv_args *args;
	struct sv_call_settings settings;
	struct svoice *endpoint;

	/* Set by the command. */
	bool listens, is_inviting;
	const char *const *targets;
	size_t target_count;
	bool redials;
	const struct sv_code *invitation; /* the one that is being called, or NULL */

	/* The controls'. */
	enum sv_prompt prompt;
	svoice_id named;
	unsigned saves_pending, replies_pending; /* commands whose events are still to come */
	svoice_id selected;                      /* whom a group's keys act on */
	svoice_id doubted;                       /* whose words differ */
	bool has_invited, awaits_reply;
	char reply[8 * SV_CODE_TEXT_SIZE]; /* as much as has been pasted */
	sv_time reply_due_at;

	bool should_quit, was_signalled;
	bool is_busy;                       /* a call or its summary is under way */
	char unanswered[SV_PEER_NAME_SIZE]; /* the saved peer who could be left a message */
	sv_time redial_at, redial_delay;
	struct sv_error failure; /* the outcome; its status is SV_EXIT_OK until something fails */
};

/* Takes a zeroed loop, and reads the settings. Close it whatever the result. */
SV_MUST_USE bool sv_call_loop_init(struct sv_call_loop *loop, const struct sv_args *args,
                                   struct sv_error *err);

/* Opens the identity and the endpoint, confines a listener, and takes over the console. */
SV_MUST_USE bool sv_call_loop_open(struct sv_call_loop *loop, const struct sv_args *args,
                                   struct sv_error *err);

/* Dials any targets, and goes on until there is no more to do. */
SV_MUST_USE bool sv_call_loop_run(struct sv_call_loop *loop, struct sv_error *err);

/* Takes the outcome so far and returns the final one, which it has reported if it is bad. */
SV_MUST_USE bool sv_call_loop_close(struct sv_call_loop *loop, bool ok, struct sv_error *err);
