#include <sodium.h>

#include "base/ring.h"
#include "channel/sender_link.h"

#define ROUTES_QUEUED 8

struct sv_sender {
	atomic_int holders;
	atomic_bool closed;
	struct sv_inband notes;
	struct sv_ring new_routes;

	/* The sealing thread's own. */
	struct sv_terms terms;
	uint32_t peer_id;
	struct sv_route route;
	uint64_t next_counter;
	uint32_t epoch;
	struct sv_epoch_key key;
	uint8_t chain[SV_SECRET_BYTES];
	union sv_frame_public peer_key;
};

struct sv_sender *sv_sender_new(const struct sv_terms *terms, uint32_t peer_id,
                                const uint8_t chain[static SV_SECRET_BYTES],
                                const union sv_frame_public *peer_key, const struct sv_route *route)
{
	struct sv_sender *sender = sodium_malloc(sizeof *sender);

	if (!sender)
		return NULL;
	*sender = (struct sv_sender){
		.holders = 2,
		.terms = *terms,
		.peer_id = peer_id,
		.route = *route,
		.peer_key = *peer_key,
	};
	if (!sv_ring_init(&sender->new_routes, sizeof *route, ROUTES_QUEUED)) {
		sodium_free(sender);
		return NULL;
	}
	sv_inband_init(&sender->notes);
	memcpy(sender->chain, chain, sizeof sender->chain);
	sv_epoch_next(&sender->key, sender->chain, terms->suite);
	return sender;
}

void sv_sender_free(struct sv_sender *sender)
{
	if (!sender || atomic_fetch_sub(&sender->holders, 1) > 1)
		return;
	sv_ring_free(&sender->new_routes);
	sodium_free(sender);
}

void sv_sender_close(struct sv_sender *sender)
{
	atomic_store(&sender->closed, true);
	sv_sender_free(sender);
}

struct sv_inband *sv_sender_inband(struct sv_sender *sender)
{
	return &sender->notes;
}

bool sv_sender_reroute(struct sv_sender *sender, const struct sv_route *route)
{
	return sv_ring_write(&sender->new_routes, route, 1) == 1;
}

bool sv_sender_seal(struct sv_sender *sender, struct sv_datagram *out, uint32_t counter,
                    const uint8_t *payload, sv_time departure)
{
	size_t payload_len = sv_voice_payload_bytes(&sender->terms.format);
	uint8_t *contents = out->bytes + SV_HEADER_BYTES;

	if (atomic_load(&sender->closed) || counter < sender->next_counter)
		return false;
	sender->next_counter = (uint64_t)counter + 1;
	for (; sender->epoch < sv_epoch_of(counter); sender->epoch++)
		sv_epoch_next(&sender->key, sender->chain, sender->terms.suite);
	while (sv_ring_read(&sender->new_routes, &sender->route, 1) == 1)
		continue;

	sv_put_addressed(out->bytes, SV_TYPE_VOICE, sender->peer_id);
	sv_store_be32(out->bytes + SV_ADDRESSED_BYTES, counter);
	sv_store_be16(contents, sv_inband_next(&sender->notes, sender->route.challenge, departure));
	memcpy(contents + SV_INBAND_BYTES, payload, payload_len);
	out->path = sender->route.path;
	out->len = sv_terms_packet_bytes(&sender->terms);
	return sv_packet_seal(out->bytes, SV_INBAND_BYTES + payload_len, &sender->key,
	                      &sender->peer_key);
}

void sv_sender_set_report(struct sv_sender *sender, unsigned report)
{
	atomic_store(&sender->notes.own_report, (int)SV_MIN(report, SV_REPORT_MAX));
}

int sv_sender_peer_report(const struct sv_sender *sender)
{
	return atomic_load(&sender->notes.peer_report);
}
