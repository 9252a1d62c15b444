/* The network thread: it joins a secure channel to a transport, hands voice to the playback thread
 * and events to the main thread. All functions here are for the main thread. */
#pragma once

#include "base/ring.h"
#include "channel/channel.h"
#include "engine/voice.h"
#include "net/address.h"
#include "net/transport.h"

/* Calls are numbered, so that a late command or packet cannot reach the next one. */
typedef uint64_t sv_call_number;

/* An sv_event that owns what it points to. */
struct sv_line_event {
	sv_call_number call;
	sv_time at;
	struct sv_event what; /* `peer` and `words` are NULL here: use the copies */
	struct sv_public_key peer;
	char words[SV_WORDS_SIZE];
};

struct sv_line_config {
	const struct sv_identity *identity;
	bool listens;
	struct sv_terms preferences;
	const struct sv_fingerprint *only_peer; /* or NULL for anyone */
	struct sv_transport *transport;         /* must outlive the line, as must `identity` */
};

struct sv_line;

/* NULL on failure. */
struct sv_line *sv_line_open(const struct sv_line_config *config, struct sv_error *err);

/* Tells nobody: hang up first. Takes NULL. */
void sv_line_close(struct sv_line *line);

/* Polls readable when there may be events; take them until there are none. */
int sv_line_fd(const struct sv_line *line);
SV_MUST_USE bool sv_line_next_event(struct sv_line *line, struct sv_line_event *event);

sv_call_number sv_line_dial(struct sv_line *line, const struct sv_addresses *to, sv_time patience);
void sv_line_answer(struct sv_line *line, sv_call_number call);
void sv_line_hang_up(struct sv_line *line, sv_call_number call);

/* Gives the voice a stream for an ANSWERED call, and starts it. NULL on failure. Disconnect before
 * the voice is closed. */
struct sv_voice_stream *sv_line_connect(struct sv_line *line, struct sv_voice *voice,
                                        const struct sv_event *answered, struct sv_error *err);
void sv_line_disconnect(struct sv_line *line);
struct sv_voice_stream_status sv_line_stream_status(struct sv_line *line, struct sv_voice *voice);

struct sv_channel_stats sv_line_stats(struct sv_line *line);
sv_time sv_line_round_trip(struct sv_line *line);

/* The errno value of the latest handshake or control datagram, if that could not leave; else 0. */
int sv_line_send_error(struct sv_line *line);
