/* One call, from the third handshake message to its end. */
#pragma once

#include "channel/closed_calls.h"
#include "channel/rate.h"
#include "channel/voice_receiver.h"

enum sv_connection_state {
	SV_CONNECTION_NONE,
	SV_CONNECTION_CONFIRMING, /* a caller that has sent message 3 and heard no ringing yet */
	SV_CONNECTION_RINGING,
	SV_CONNECTION_ANSWERED,
};

/* All zeroes when there is no call. */
struct sv_connection {
	enum sv_connection_state state;
	struct sv_callbacks *host;
	struct sv_closed_calls *closed_calls;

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
	struct sv_voice_receiver_keys keys;
	struct sv_voice_receiver voice;
};

/* The two ways to begin, from a finished handshake: a caller sends `message3`, and a listener
 * rings. */
void sv_connection_confirm(struct sv_connection *connection, struct sv_callbacks *host,
                           struct sv_closed_calls *closed_calls,
                           const struct sv_handshake *handshake, const struct sv_message *message3,
                           sv_time now);
void sv_connection_ring(struct sv_connection *connection, struct sv_callbacks *host,
                        struct sv_closed_calls *closed_calls, const struct sv_handshake *handshake,
                        const struct sv_public_key *caller, const struct sv_terms *terms,
                        sv_time now);

/* Whether a listener has been told to answer and has all that it needs to. */
bool sv_connection_can_answer(const struct sv_connection *connection);
void sv_connection_answer(struct sv_connection *connection, sv_time now);

/* Takes a control or voice packet that bears the connection's id. */
SV_MUST_USE enum sv_verdict sv_connection_receive(struct sv_connection *connection,
                                                  const uint8_t *bytes, size_t len,
                                                  const struct sv_path *from, sv_time now);

/* Returns when it is next due. */
sv_time sv_connection_tick(struct sv_connection *connection, sv_time now);

sv_time sv_connection_last_heard(const struct sv_connection *connection);

/* Tells the peer and the host, and wipes the connection. */
void sv_connection_end(struct sv_connection *connection, enum sv_end_reason reason, sv_time now);

/* Wipes it and tells nobody. */
void sv_connection_drop(struct sv_connection *connection);
