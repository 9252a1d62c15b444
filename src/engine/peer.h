/* A peer: someone who is in the call or may come to be, with a connection and a stream of voice. */
#pragma once

#include "channel/channel.h"
#include "engine/roster.h"
#include "engine/voice.h"
#include "net/invitation.h"

enum sv_peer_stage {
	/* Outgoing. */
	SV_PEER_RESOLVING, /* waits for a fresh peer list, to learn what its target means */
	SV_PEER_RESOLVED,  /* looks for paths; the devices open first, so a missing one rings nobody
	                    */
	SV_PEER_MEETING,   /* an invitation is looking for a path */
	SV_PEER_DIALLING,
	/* Incoming. */
	SV_PEER_SCREENING, /* not in the call: waits for a fresh peer list, and any roster */
	SV_PEER_ADMITTED,  /* waits for the devices */
	/* Either. */
	SV_PEER_RINGING,
	SV_PEER_TALKING,
	SV_PEER_LISTED, /* in the host's roster, and not connected to us */
};

/* Whom to dial, and where. */
struct sv_target {
	bool has_key;
	struct sv_peer peer; /* with `has_key`; its name is empty if it is not saved */
	char address[SV_PEER_ADDRESS_SIZE]; /* as the user gave or saved it, or empty */
	bool is_address_given;
	bool is_invitation;
	struct sv_code invitation;
};

struct sv_call_peer {
	struct sv_call_peer *next;
	struct svoice_peer shown; /* its figures are as of the last sv_peer_measure() */
	enum sv_peer_stage stage;
	uint64_t ticket; /* of the peer list that it waits for */
	sv_time began_at;
	sv_time due_at; /* when screening gives up, the devices open, or a member is dialled */

	char *target_text;
	struct sv_target target;
	struct sv_path found[SV_CONNECTION_PATHS_MAX]; /* before it is dialled */
	size_t found_count;

	sv_connection_id connection; /* or SV_NO_CONNECTION */
	uint64_t search;             /* its id among the paths, or 0 */
	bool has_key;
	struct sv_public_key key; /* only the call key, before the answer */
	struct sv_terms terms;
	struct sv_path path;
	const struct sv_suite *wanted_frame_key;
	bool is_answered_unasked;

	struct sv_voice_stream *stream;
	struct sv_voice_format sending;
	bool was_advised;

	/* At a host. */
	uint8_t token[SV_FORWARD_TOKEN_BYTES];
	bool needs_roster;
	/* At a member. */
	struct sv_member member; /* number 0 unless a roster lists it */
	bool has_roster;         /* which this peer sent, and screening has yet to take */
	struct sv_roster roster;
};

struct svoice;

/* Puts a new one last among the endpoint's. NULL if memory is short. */
struct sv_call_peer *sv_peer_new(struct svoice *endpoint, enum sv_peer_stage stage);

/* Hangs up its connection with `reason`, without waiting, and ends its stream. */
void sv_peer_disconnect(struct svoice *endpoint, struct sv_call_peer *peer,
                        enum sv_end_reason reason);

/* Takes a disconnected one off the endpoint's list, and frees it. */
void sv_peer_free(struct svoice *endpoint, struct sv_call_peer *peer);

/* Each gives NULL if there is none. By key, only the call's peers count. */
struct sv_call_peer *sv_peer_with_id(struct svoice *endpoint, svoice_id id);
struct sv_call_peer *sv_peer_with_connection(struct svoice *endpoint, sv_connection_id id);
struct sv_call_peer *sv_peer_with_search(struct svoice *endpoint, uint64_t search);
struct sv_call_peer *sv_peer_with_key(struct svoice *endpoint, const uint8_t *call_key);

static inline bool sv_peer_is_in_call(const struct sv_call_peer *peer)
{
	return peer->stage != SV_PEER_SCREENING;
}

/* Gives it an id among the paths, unless it has one. */
uint64_t sv_peer_search(struct svoice *endpoint, struct sv_call_peer *peer);

void sv_peer_set_path(struct sv_call_peer *peer, const struct sv_path *path);

/* Takes the key that `event` shows to be proved, and decides the trust. False if the peer is pinned
 * and has not proved its ML-KEM key. */
void sv_peer_take_proof(struct sv_call_peer *peer, const struct sv_event *event);
SV_MUST_USE bool sv_peer_identify(struct svoice *endpoint, struct sv_call_peer *peer);

/* svoice_verify(), and what follows the saving. */
void sv_peer_verify(struct svoice *endpoint, svoice_id id, const char *name);
void sv_peer_verified(struct svoice *endpoint, const struct svoice_peer *verified);

/* Starts its stream at the answer. Takes over `sender`. */
SV_MUST_USE bool sv_peer_start_stream(struct svoice *endpoint, struct sv_call_peer *peer,
                                      struct sv_sender *sender, struct sv_error *err);
void sv_peer_apply_volume(const struct svoice *endpoint, const struct sv_call_peer *peer);

/* Brings the state and figures in `shown` up to date, and gives those of its stream. */
struct sv_voice_stream_status sv_peer_measure(struct svoice *endpoint, struct sv_call_peer *peer);

/* For sentences: its name, what was dialled, or "the caller". */
const char *sv_peer_title(const struct svoice_peer *peer);
