/* The main thread of `svoice call` and `svoice listen`: it follows the line's events and the user's
 * commands through one call, or call after call. */
#pragma once

#include "cli/session/media.h"
#include "cli/session/state.h"

#define SV_ANYONE "anyone"

/* What the command wants of the session. */
struct sv_plan {
	bool listens;
	bool serves_once;
	bool mirrors;
	const char *auto_answer; /* names with commas between, SV_ANYONE, or NULL */

	bool expects_peer;
	struct sv_fingerprint peer;
	bool is_invited; /* `peer` comes from a code, and is about to ring */

	/* A caller's. */
	struct sv_addresses targets;
	const char *whom;       /* as the user knows the other end */
	const char *dialled;    /* the address as the user wrote it, or NULL */
	const char *saved_name; /* or NULL */
	bool should_save_address;
};

struct sv_session {
	struct sv_settings settings;
	struct sv_plan plan;
	struct sv_identity *identity;
	struct sv_media media;
	struct sv_transport *transport;
	struct sv_line *line;
	struct sv_voice_stream *stream;
	struct sv_voice *voice;

	struct sv_call_state call;
	struct sv_channel_stats counted_before;
	bool is_auto_answered;
	bool is_naming;          /* the terminal is asking what to call `unnamed` */
	struct sv_party unnamed; /* whose words were confirmed; its call may be over */
	bool should_quit;
	sv_time hang_up_at, give_up_at;
	struct sv_error failure; /* the outcome; its status is SV_EXIT_OK until something fails */
};

/* Give it a zeroed session with `settings` and `plan` filled in. Opens the identity, the files and
 * the console. Close the session whatever the result. */
SV_MUST_USE bool sv_session_open(struct sv_session *session, struct sv_error *err);

/* Opens the devices, so that a missing one shows before anyone is rung. */
SV_MUST_USE bool sv_session_open_voice(struct sv_session *session, struct sv_error *err);
void sv_session_close_voice(struct sv_session *session);

/* Takes over `transport`, which may be NULL after a failure, and starts the network thread. */
SV_MUST_USE bool sv_session_connect(struct sv_session *session, struct sv_transport *transport,
                                    struct sv_error *err);

/* Dials or listens until there is no more to do. */
SV_MUST_USE bool sv_session_run(struct sv_session *session, struct sv_error *err);

/* Takes the outcome so far and returns the final one, which JSON gets as an event if it is bad. */
SV_MUST_USE bool sv_session_close(struct sv_session *session, bool ok, struct sv_error *err);
