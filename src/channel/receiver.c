#include "channel/receiver.h"

#include <sodium.h>

#define EPOCH_TIME_MIN (90 * SV_SECOND)
#define SEARCH_INTERVAL (100 * SV_MS)

static struct sv_epoch_key *key_of(struct sv_receiver *receiver, uint32_t epoch)
{
	return &receiver->keys[epoch % SV_EPOCHS_KEPT];
}

void sv_receiver_start(struct sv_receiver *receiver, const struct sv_terms *terms,
                       unsigned protocol, const uint8_t chain[static SV_SECRET_BYTES],
                       const union sv_frame_secret *frame_key, sv_time now)
{
	*receiver = (struct sv_receiver){
		.terms = *terms,
		.protocol = protocol,
		.frame_key = frame_key,
		.epoch_length = sv_terms_epoch_length(terms),
		.last_epoch_expires = SV_NEVER,
		.last_heard = now,
	};
	memcpy(receiver->chain, chain, sizeof receiver->chain);
	for (uint32_t epoch = 0; epoch <= SV_EPOCHS_AHEAD; epoch++)
		sv_epoch_next(key_of(receiver, epoch), receiver->chain, terms->suite);
}

static bool has_wiped(const struct sv_receiver *receiver, uint32_t epoch)
{
	return epoch < receiver->epoch &&
	       (epoch + 1 < receiver->epoch || receiver->last_epoch_expires == SV_NEVER);
}

static void advance(struct sv_receiver *receiver, uint32_t epoch, sv_time now)
{
	while (receiver->epoch < epoch) {
		receiver->epoch++;
		receiver->last_epoch_expires = now + SV_OLD_EPOCH_LIFETIME;
		sv_epoch_next(key_of(receiver, receiver->epoch + SV_EPOCHS_AHEAD), receiver->chain,
		              receiver->terms.suite);
	}
}

static size_t open_under(const struct sv_receiver *receiver, const struct sv_epoch_key *key,
                         struct sv_wire_datagram *packet)
{
	return sv_packet_open(packet->bytes, packet->len,
	                      SV_INBAND_BYTES + sv_voice_payload_bytes(&receiver->terms.format),
	                      key, receiver->frame_key);
}

/* A long timeout can outlast the keys that are ready. The search goes as far as the silence
 * explains, on a copy of the chain, and not often. */
static size_t open_after_outage(struct sv_receiver *receiver, uint32_t epoch,
                                struct sv_wire_datagram *packet, sv_time now)
{
	uint32_t beyond = epoch - receiver->epoch - SV_EPOCHS_AHEAD;
	uint8_t chain[SV_SECRET_BYTES];
	struct sv_epoch_key key;

	if (beyond > (now - receiver->last_heard) / EPOCH_TIME_MIN || now < receiver->next_search)
		return 0;
	receiver->next_search = now + SEARCH_INTERVAL;
	memcpy(chain, receiver->chain, sizeof chain);
	while (beyond-- > 0)
		sv_epoch_next(&key, chain, receiver->terms.suite);
	size_t len = open_under(receiver, &key, packet);

	sv_wipe(chain, sizeof chain);
	sv_wipe(&key, sizeof key);
	return len;
}

static bool is_payload_len(const struct sv_receiver *receiver, size_t len)
{
	return receiver->protocol == 1 ? len == sv_voice_payload_bytes(&receiver->terms.format)
	                               : len >= 1 && len <= SV_PAYLOAD_MAX;
}

enum sv_verdict sv_receiver_open(struct sv_receiver *receiver, struct sv_wire_datagram *opened,
                                 const uint8_t *bytes, size_t len, sv_time now)
{
	uint32_t counter = sv_packet_counter(bytes), epoch = counter / receiver->epoch_length;

	if (!sv_replay_is_fresh(&receiver->replay, counter) || has_wiped(receiver, epoch))
		return SV_REPLAYED;
	memcpy(opened->bytes, bytes, len);
	opened->len = len;
	size_t contents_len = epoch > receiver->epoch + SV_EPOCHS_AHEAD
	                              ? open_after_outage(receiver, epoch, opened, now)
	                              : open_under(receiver, key_of(receiver, epoch), opened);

	if (contents_len < SV_INBAND_BYTES)
		return SV_FORGED;
	if (!is_payload_len(receiver, contents_len - SV_INBAND_BYTES))
		return SV_MALFORMED;
	opened->len = SV_HEADER_BYTES + contents_len;
	receiver->last_heard = now;
	sv_replay_accept(&receiver->replay, counter);
	advance(receiver, epoch, now);
	return SV_TAKEN;
}

sv_time sv_receiver_tick(struct sv_receiver *receiver, sv_time now)
{
	if (now >= receiver->last_epoch_expires) {
		sv_wipe(key_of(receiver, receiver->epoch - 1), sizeof(struct sv_epoch_key));
		receiver->last_epoch_expires = SV_NEVER;
	}
	return receiver->last_epoch_expires;
}
