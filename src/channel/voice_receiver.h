/* The voice of an answered connection, on the channel's thread: packets in, their notes, and
 * whether each direction gets through. */
#pragma once

#include "channel/handshake.h"
#include "channel/receiver.h"
#include "channel/sender_link.h"

struct sv_voice_receiver {
	struct sv_sender *sender; /* NULL until the voice starts */
	struct sv_receiver receiver;
	struct sv_roaming roaming; /* in version 2 it only passes the route on */
	sv_time round_trip;
	bool hearing;
	unsigned unheard_for; /* packets to go before we take it that the peer hears us again */
	bool peer_hung_up;
	sv_time hang_up_deadline; /* SV_NEVER unless we are hanging up */
};

/* What it is made from. The frame keys count only in a per-frame suite. */
struct sv_voice_keys {
	struct sv_call_secrets secrets;
	struct sv_frame_key *own;
	union sv_frame_public peer;
};

/* Keeps `keys->own`, and wipes the secrets. False if memory is short. */
SV_MUST_USE bool sv_voice_receiver_start(struct sv_voice_receiver *voice,
                                         const struct sv_handshake *handshake,
                                         const struct sv_terms *terms, struct sv_voice_keys *keys,
                                         sv_time now);

/* As sv_receiver_open(), and acts on the note. */
SV_MUST_USE enum sv_verdict sv_voice_receiver_open(struct sv_voice_receiver *voice,
                                                   struct sv_wire_datagram *opened,
                                                   const uint8_t *bytes, size_t len,
                                                   const struct sv_path *from, sv_time now);

/* Sends voice by a path that has proved itself in version 2. */
void sv_voice_receiver_move(struct sv_voice_receiver *voice, const struct sv_path *path);

/* Returns when it is next due. */
sv_time sv_voice_receiver_tick(struct sv_voice_receiver *voice, sv_time now);

/* From now on every packet says so. It is done once enough have, or should have. */
void sv_voice_receiver_hang_up(struct sv_voice_receiver *voice, sv_time now);
bool sv_voice_receiver_hang_up_done(const struct sv_voice_receiver *voice, sv_time now);

/* Whether any packet has carried our hang-up. */
bool sv_voice_receiver_hang_up_sent(const struct sv_voice_receiver *voice);
