/* A call of more than two (docs/protocol.md). It is a mesh of ordinary connections: the host admits
 * people and sends each a roster of the others, and forwards, unopened, the datagrams of members
 * who have no path of their own. */
#pragma once

#include <stdatomic.h>

#include "channel/rate.h"
#include "engine/peer.h"

#define SV_HOST_TRANSPORT 255

/* The way to the host. The capture thread reads it while the network thread may write another. */
struct sv_host_route {
	atomic_uint words[(sizeof(struct sv_path) + SV_FORWARD_TOKEN_BYTES) / sizeof(unsigned)];
};

struct sv_group {
	bool is_group;
	bool is_hosting;
	bool was_announced;
	struct sv_call_peer *host; /* NULL if we are, or if it has left */
	struct sv_roster roster;   /* the host's latest */
	struct sv_bucket links;    /* that we dial */

	struct sv_host_route routes[4];
	atomic_uint route; /* counts the changes; the latest is at this, modulo 4 */
};

/* Whether the call is someone else's group. */
static inline bool sv_group_is_member(const struct sv_group *group)
{
	return group->is_group && !group->is_hosting;
}

/* Whether its protocol and suite allow a group. */
bool sv_group_can_take(const struct sv_call_peer *peer);

/* The second makes the call a group, if it is none yet, with this end as its host. */
SV_MUST_USE bool sv_group_can_host(const struct svoice *endpoint, struct sv_error *err);
SV_MUST_USE bool sv_group_host(struct svoice *endpoint, struct sv_error *err);

/* svoice_remove(). */
void sv_group_remove(struct svoice *endpoint, struct sv_call_peer *peer);

/* Tells the user, once, with a tone, that a call which has been announced is a group. */
void sv_group_announce(struct svoice *endpoint);

/* What has happened to the call's peers. A departed one is a copy, off the endpoint's list. */
void sv_group_take_change(struct svoice *endpoint);
void sv_group_take_answer(struct svoice *endpoint, struct sv_call_peer *peer);
void sv_group_take_move(struct svoice *endpoint, const struct sv_call_peer *peer);
void sv_group_take_departure(struct svoice *endpoint, const struct sv_call_peer *peer,
                             enum sv_end_reason reason);
void sv_group_lose_host(struct svoice *endpoint);
void sv_group_end(struct svoice *endpoint);

/* Acts on `sender->roster`, if that peer may send one. */
void sv_group_take_roster(struct svoice *endpoint, struct sv_call_peer *sender);

/* A caller that came through the host. False if it has to wait, for the answer or the roster. */
bool sv_group_take_link(struct svoice *endpoint, struct sv_call_peer *caller);

/* Whether the peer is a member that cannot be reached now that the host has left. */
bool sv_group_has_lost(const struct svoice *endpoint, const struct sv_call_peer *peer);

/* Takes any datagram. False if it is no wrapper. */
bool sv_group_receive(struct svoice *endpoint, const uint8_t *bytes, size_t len);

/* To a path of SV_HOST_TRANSPORT, from any thread. Returns 0 or an errno value. */
int sv_group_send(struct svoice *endpoint, const struct sv_path *to, const uint8_t *bytes,
                  size_t len);

/* Returns when it is next due. */
sv_time sv_group_tick(struct svoice *endpoint, sv_time now);
