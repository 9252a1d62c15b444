/* A call: the peers who are in it, from the first dial or ring until the last has left. */
#pragma once

#include "engine/group.h"
#include "engine/media.h"
#include "engine/peer.h"
#include "engine/report.h"

/* On the control stream. These numbers are sent: never change one. */
enum sv_message_type {
	SV_MESSAGE_PATHS = SV_MESSAGE_TYPE_MIN,
	SV_MESSAGE_ROSTER,
	SV_MESSAGE_RECORDING,
};

struct sv_call {
	svoice_id id; /* 0, like all the rest, when there is none */
	enum svoice_state state;
	bool is_incoming;
	bool is_unattended; /* answered without asking, or placed by an end that would do so */
	bool is_hanging_up;
	bool was_announced; /* CONNECTED was reported, so a SUMMARY will be */
	sv_time since;      /* the answer; before that, its beginning */
	sv_time hang_up_at;

	/* From the first answer on. */
	struct sv_terms terms;
	struct svoice_peer departed; /* the last to leave, with the counts of all who have */
	uint64_t last_packets_sent;  /* that one's part of them */

	struct sv_group group;
};

/* A call that is over, while its sound is being closed. */
struct sv_summary {
	svoice_id call; /* or 0 */
	sv_time due_at; /* even if a device is stuck */
	struct sv_stats_copy copy;
	struct svoice_peer peer;
	uint64_t last_packets_sent;
};

/* There must be no call. */
void sv_call_begin(struct svoice *endpoint, bool is_incoming);

size_t sv_call_peer_count(const struct svoice *endpoint);

/* The terms to offer or accept now: once a group talks, music is settled. */
struct sv_terms sv_call_preferences(const struct svoice *endpoint);

/* Marks the peer as ringing, at either end, and reports it. */
void sv_call_ring(struct svoice *endpoint, struct sv_call_peer *peer);

/* Disconnects and frees one of the call's peers, and ends the call if it was the last. */
void sv_call_drop(struct svoice *endpoint, struct sv_call_peer *peer,
                  const struct sv_ending *ending);
void sv_call_drop_for(struct svoice *endpoint, struct sv_call_peer *peer,
                      enum sv_end_reason reason);

/* Ends the call at once. */
void sv_call_fail(struct svoice *endpoint, const struct sv_error *failure);
void sv_call_abandon(struct svoice *endpoint, enum sv_end_reason reason);

/* Mutes at once; the call ends when the hang-up has left in the next packets. */
void sv_call_hang_up(struct svoice *endpoint);

void sv_call_apply_mute(struct svoice *endpoint);

/* Tells a peer who has proved its key, if we record. */
void sv_call_disclose_recording(struct svoice *endpoint, const struct sv_call_peer *peer);

/* An event of a connection that is one of the call's. */
void sv_call_take_event(struct svoice *endpoint, struct sv_call_peer *peer,
                        const struct sv_event *event);
void sv_call_take_news(struct svoice *endpoint, const struct sv_media_news *news);

/* Reports what has changed in the streams; a few times a second is enough. */
void sv_call_watch_streams(struct svoice *endpoint);

/* Returns when it is next due. */
sv_time sv_call_tick(struct svoice *endpoint, sv_time now);
