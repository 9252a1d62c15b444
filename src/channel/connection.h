/* One connection, from the dial or the caller's CONFIRM to its end. */
#pragma once

#include "channel/control.h"
#include "channel/control_stream.h"
#include "channel/dialer.h"
#include "channel/path_table.h"
#include "channel/voice_receiver.h"

/* In the order in which they are passed. */
enum sv_connection_state {
	SV_CONNECTION_DIALLING,
	SV_CONNECTION_CONFIRMING,  /* a caller that has sent CONFIRM and is not yet accepted */
	SV_CONNECTION_CHALLENGING, /* a listener whose pinned caller has yet to prove ML-KEM */
	SV_CONNECTION_CONNECTED,
	SV_CONNECTION_RINGING,
	SV_CONNECTION_ANSWERING, /* the answer and the keys are crossing */
	SV_CONNECTION_ANSWERED,
	SV_CONNECTION_ENDED,
};

struct sv_connection {
	sv_connection_id id;
	enum sv_connection_state state;
	struct sv_shared *shared;
	bool is_caller;
	unsigned protocol;
	sv_time deadline, last_control; /* the first is that of the state, before the answer */
	uint64_t voice_packets, forged, replayed;

	/* Commands, for the next tick. */
	bool wants_ring, wants_answer, wants_end, has_stopped_sealing;
	enum sv_end_reason end_reason;

	struct sv_dialer *dialer;       /* only while dialling */
	struct sv_handshake handshake;  /* with no keys left in it, and the current path */
	struct sv_public_key peer, pin; /* the second counts if it has version 2 keys */
	struct sv_terms terms;

	/* Setting up. */
	struct sv_wire_datagram confirm;   /* empty once the listener has shown that it arrived */
	uint8_t response[SV_SECRET_BYTES]; /* what our challenge must draw */
	bool has_responded, listens_as_group, peer_has_our_key, has_peer_key;
	bool has_asked_frame_key, has_sent_frame_key;
	struct sv_frame_key_bytes peer_frame_key;
	uint64_t setup_end; /* where the last message of setting up ends in the stream */
	char words[SV_WORDS_SIZE];

	struct sv_control control;
	struct sv_resend resend;
	sv_time next_keepalive;
	struct sv_numbered numbered; /* version 1 */
	struct sv_bucket acknowledgements;
	struct sv_replay control_replay; /* version 2 */
	struct sv_control_stream stream;
	struct sv_path_table paths;

	struct sv_voice_keys keys;
	struct sv_voice_receiver voice;
	bool has_given_sender, told_hearing, told_heard;
};

/* NULL if memory is short. */
SV_MUST_USE struct sv_connection *sv_connection_dial(struct sv_shared *shared, sv_connection_id id,
                                                     const struct sv_dial *dial, sv_time now);

/* Judges a caller that has finished its handshake. If it is refused, which it always is with
 * SV_NO_CONNECTION for `id`, it is told so and the result is NULL. Otherwise the next step is
 * sv_setup_judge_caller(). */
SV_MUST_USE struct sv_connection *
sv_connection_accept(struct sv_shared *shared, sv_connection_id id,
                     const struct sv_handshake *handshake, const struct sv_fields *proposal,
                     const struct sv_terms *preferences, sv_time now);

/* Wipes it and tells nobody. Takes NULL. */
void sv_connection_free(struct sv_connection *connection);

/* The id that its datagrams bear. */
uint32_t sv_connection_receiver_id(const struct sv_connection *connection);

/* Takes a datagram with that id, of any type but HELLO. */
SV_MUST_USE enum sv_verdict sv_connection_receive(struct sv_connection *connection,
                                                  const uint8_t *bytes, size_t len,
                                                  const struct sv_path *from, sv_time now);

/* Returns when it is next due. */
sv_time sv_connection_tick(struct sv_connection *connection, sv_time now);

/* For setup.c, which has the messages from CONFIRM to the answer. */

struct sv_event sv_connection_event(const struct sv_connection *connection,
                                    enum sv_event_kind kind);
void sv_connection_tell(struct sv_connection *connection, enum sv_event_kind kind);
void sv_connection_end(struct sv_connection *connection, enum sv_end_reason reason, sv_time now);
void sv_connection_send(struct sv_connection *connection, enum sv_setup_type type,
                        const struct sv_writer *fields, sv_time now);
bool sv_connection_setup_delivered(const struct sv_connection *connection);
