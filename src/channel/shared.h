/* What the connections, dialers and acceptor of one channel share. */
#pragma once

#include <sodium.h>

#include "channel/channel.h"
#include "channel/closed_calls.h"
#include "channel/rate.h"

struct sv_shared {
	struct sv_channel_config config;
	struct sv_closed_calls closed_calls;
	struct sv_bucket answers, refusals;
};

/* Zeroes that are locked, left out of core dumps, and wiped by sodium_free(). Or NULL. */
static inline void *sv_guarded_new(size_t size)
{
	void *memory = sodium_malloc(size);

	return memory ? memset(memory, 0, size) : NULL;
}

static inline void sv_shared_send(const struct sv_shared *shared, const struct sv_path *path,
                                  const struct sv_wire_datagram *datagram)
{
	if (datagram->len)
		shared->config.send(shared->config.context, path, datagram->bytes, datagram->len);
}

static inline void sv_shared_tell(const struct sv_shared *shared, const struct sv_event *event)
{
	shared->config.event(shared->config.context, event);
}

/* Tells of a caller that has proved a key and is refused, unless there are too many. */
static inline void sv_shared_tell_refusal(struct sv_shared *shared, struct sv_event event,
                                          sv_time now)
{
	event.kind = SV_EVENT_TURNED_AWAY;
	event.connection = SV_NO_CONNECTION;
	if (sv_bucket_take(&shared->refusals, (struct sv_rate){ SV_SECOND, 5 }, now))
		sv_shared_tell(shared, &event);
}

/* The saved key of a peer that is pinned, or NULL. */
static inline const struct sv_public_key *
sv_shared_find_pin(const struct sv_shared *shared, const uint8_t call_key[static SV_X25519_BYTES])
{
	const struct sv_channel_config *config = &shared->config;
	const struct sv_public_key *saved =
		config->find_peer ? config->find_peer(config->context, call_key) : NULL;

	return saved && saved->has_v2_keys ? saved : NULL;
}

static inline bool sv_path_is_udp(const struct sv_path *path)
{
	return path->kind != SV_PATH_HOST && path->kind != SV_PATH_SERVER;
}

static inline bool sv_path_is_multicast(const struct sv_path *path, const struct sv_address *end)
{
	return sv_path_is_udp(path) &&
	       (sv_address_is_ipv4(end) ? end->ip[SV_IPV4_OFFSET] >> 4 == 0xe : end->ip[0] == 0xff);
}

static inline size_t sv_path_datagram_max(const struct sv_path *path)
{
	return path->kind == SV_PATH_HOST ? SV_FORWARDED_DATAGRAM_MAX : SV_DATAGRAM_MAX;
}
