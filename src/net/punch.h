/* One call's search for a direct path. Each end asks STUN how its UDP socket looks from outside and
 * sends the other its candidates; the connection's own probes then open the routers from both sides
 * at once. So the hole is in the socket that the call already has, the routing table is obeyed, and
 * only the peer's authentic probes count. It has no socket and no clock. */
#pragma once

#include "base/clock.h"
#include "net/address.h"
#include "net/invitation.h"
#include "net/stun.h"

#define SV_PUNCH_MESSAGE_MAX 256

/* Good for one sv_punch_tick(). */
struct sv_punch_io {
	const struct sv_addresses *own; /* NULL behind a proxy */
	const struct sv_address *stun;  /* or NULL */
	void *context;
	void (*ask)(void *context, const struct sv_path *stun, const uint8_t *bytes, size_t len);
	void (*tell)(void *context, const uint8_t *message, size_t len);
	void (*probe)(void *context, const struct sv_path *path);
};

struct sv_punch {
	sv_time round_at, retry_interval, probed_until;
	bool wants_round_back;

	struct sv_stun_request request;
	unsigned requests_sent;
	sv_time request_at; /* SV_NEVER between rounds */
	bool has_mapped, is_behind_nat;
	struct sv_address mapped;

	unsigned own_flags, peer_flags;
	struct sv_offer peer;
	bool has_peer, is_peer_new;
};

void sv_punch_init(struct sv_punch *punch);

/* Searches now, and again at growing intervals until it is stopped. */
void sv_punch_start(struct sv_punch *punch, sv_time now);

/* It still helps with the peer's searches. */
void sv_punch_stop(struct sv_punch *punch);

/* Takes any bytes that the peer's `tell` gave. */
void sv_punch_take_message(struct sv_punch *punch, const uint8_t *bytes, size_t len);

/* False if the datagram is not the STUN answer that it waits for. */
bool sv_punch_take_datagram(struct sv_punch *punch, const uint8_t *bytes, size_t len);

/* Returns when it is next due, or SV_NEVER. */
sv_time sv_punch_tick(struct sv_punch *punch, const struct sv_punch_io *io, sv_time now);

/* Whether a path to this public IPv4 address is one through NAT to the peer. */
bool sv_punch_is_hole(const struct sv_punch *punch, const struct sv_address *remote);

/* Why there is no direct path yet, as a constant phrase. */
const char *sv_punch_obstacle(const struct sv_punch *punch, sv_time now);
