/* One call, from the third handshake message to its end. */
#pragma once

#include "channel/conversation.h"
#include "channel/farewell.h"
#include "channel/rate.h"

enum sv_session_state {
	SV_SESSION_NONE,
	SV_SESSION_KNOCKING, /* a caller that has sent message 3 and heard no ringing yet */
	SV_SESSION_RINGING,
	SV_SESSION_ANSWERED,
};

/* All zeroes when there is no call. */
struct sv_session {
	enum sv_session_state state;
	struct sv_host *host;
	struct sv_farewells *farewells;

	struct sv_handshake handshake; /* with no keys left in it */
	struct sv_public_key peer;
	struct sv_terms terms;
	bool wants_answer, wants_hang_up;
	sv_time began, last_control;

	struct sv_control control;
	struct sv_message message3; /* empty once the listener has shown that it arrived */
	struct sv_resend resend;
	struct sv_bucket acknowledgements;
	sv_time next_keepalive;

	bool has_peer_frame_key;
	struct sv_conversation_keys keys;
	struct sv_conversation conversation;
};

/* The two ways to begin, from a finished handshake: a caller sends `message3`, and a listener
 * rings. */
void sv_session_knock(struct sv_session *session, struct sv_host *host,
                      struct sv_farewells *farewells, const struct sv_handshake *handshake,
                      const struct sv_message *message3, sv_time now);
void sv_session_ring(struct sv_session *session, struct sv_host *host,
                     struct sv_farewells *farewells, const struct sv_handshake *handshake,
                     const struct sv_public_key *caller, const struct sv_terms *terms, sv_time now);

/* Whether a listener has been told to answer and has all that it needs to. */
bool sv_session_can_answer(const struct sv_session *session);
void sv_session_answer(struct sv_session *session, sv_time now);

/* Takes a control or voice packet that bears the session's id. */
SV_MUST_USE enum sv_verdict sv_session_receive(struct sv_session *session, const uint8_t *bytes,
                                               size_t len, const struct sv_path *from, sv_time now);

/* Returns when it is next due. */
sv_time sv_session_tick(struct sv_session *session, sv_time now);

sv_time sv_session_last_heard(const struct sv_session *session);

/* Tells the peer and the host, and wipes the session. */
void sv_session_end(struct sv_session *session, enum sv_end_reason reason, sv_time now);

/* Wipes it and tells nobody. */
void sv_session_drop(struct sv_session *session);
