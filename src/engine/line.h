/* The network thread: it joins a secure channel to a transport, hands voice to the playback thread
 * and events to the main thread. All functions here are for the main thread. */
#pragma once

#include "base/ring.h"
#include "channel/channel.h"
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

/* An authentic payload, on its way to the playback thread. */
struct sv_arrival {
	sv_call_number call;
	uint32_t counter;
	sv_time received_at, opened_at;
	uint8_t payload[SV_PAYLOAD_MAX];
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

/* Of struct sv_arrival, for one reader at a time. */
struct sv_ring *sv_line_arrivals(struct sv_line *line);
struct sv_transport *sv_line_transport(const struct sv_line *line);

struct sv_channel_stats sv_line_stats(struct sv_line *line);

/* The errno value of the latest handshake or control datagram, if that could not leave; else 0. */
int sv_line_send_error(struct sv_line *line);
