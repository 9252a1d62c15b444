#include "base/ring.h"
#include "channel/sender_link.h"
#include "channel/shared.h"

#define ROUTES_QUEUED 8

struct sv_sender {
	atomic_int holders;
	atomic_bool closed;
	struct sv_inband inband;
	struct sv_ring new_routes;

	/* The sealing thread's own. */
	struct sv_terms terms;
	uint32_t peer_id;
	struct sv_route route;
	uint64_t next_counter;
	uint32_t epoch, epoch_length;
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
		.epoch_length = sv_terms_epoch_length(terms),
		.peer_key = *peer_key,
	};
	if (!sv_ring_init(&sender->new_routes, sizeof *route, ROUTES_QUEUED)) {
		sodium_free(sender);
		return NULL;
	}
	sv_inband_init(&sender->inband);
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
	return &sender->inband;
}

bool sv_sender_reroute(struct sv_sender *sender, const struct sv_route *route)
{
	return sv_ring_write(&sender->new_routes, route, 1) == 1;
}

bool sv_sender_seal(struct sv_sender *sender, struct sv_datagram *out, uint32_t counter,
                    const uint8_t *payload, size_t len, sv_time departure)
{
	struct sv_writer packet = sv_writer_of(out->bytes, SV_DATAGRAM_MAX);

	if (atomic_load(&sender->closed) || counter < sender->next_counter)
		return false;
	sender->next_counter = (uint64_t)counter + 1;
	for (; sender->epoch < counter / sender->epoch_length; sender->epoch++)
		sv_epoch_next(&sender->key, sender->chain, sender->terms.suite);
	while (sv_ring_read(&sender->new_routes, &sender->route, 1) == 1)
		continue;

	sv_write_addressed(&packet, SV_TYPE_VOICE, sender->peer_id);
	sv_write_uint(&packet, counter, sizeof counter);
	sv_write_uint(&packet, sv_inband_next(&sender->inband, sender->route.challenge, departure),
	              SV_INBAND_BYTES);
	sv_write_bytes(&packet, payload, len);
	if (packet.failed)
		return false;
	out->path = sender->route.path;
	out->len = sv_packet_seal(out->bytes, SV_INBAND_BYTES + len,
	                          SV_INBAND_BYTES + sv_voice_payload_bytes(&sender->terms.format),
	                          &sender->key, &sender->peer_key);
	return out->len > 0 && out->len <= sv_path_datagram_max(&out->path);
}

void sv_sender_set_report(struct sv_sender *sender, unsigned report)
{
	atomic_store(&sender->inband.own_report, (int)SV_MIN(report, SV_REPORT_MAX));
}

int sv_sender_peer_report(const struct sv_sender *sender)
{
	return atomic_load(&sender->inband.peer_report);
}
