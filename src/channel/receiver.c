#include "channel/receiver.h"

#include <sodium.h>

#define WINDOW 64

static struct sv_epoch_key *key_of(struct sv_receiver *receiver, uint32_t epoch)
{
	return &receiver->keys[epoch % SV_EPOCHS_KEPT];
}

void sv_receiver_start(struct sv_receiver *receiver, const struct sv_terms *terms,
                       const uint8_t chain[static SV_SECRET_BYTES],
                       const union sv_frame_secret *frame_key)
{
	*receiver = (struct sv_receiver){
		.terms = *terms,
		.frame_key = frame_key,
		.last_epoch_expires = SV_NEVER,
	};
	memcpy(receiver->chain, chain, sizeof receiver->chain);
	for (uint32_t epoch = 0; epoch <= SV_EPOCHS_AHEAD; epoch++)
		sv_epoch_next(key_of(receiver, epoch), receiver->chain, terms->suite);
}

static bool is_fresh(const struct sv_receiver *receiver, uint32_t counter)
{
	if (counter >= receiver->counters)
		return true;
	uint64_t age = receiver->counters - 1 - counter;
	bool has_key =
		sv_epoch_of(counter) == receiver->epoch || receiver->last_epoch_expires != SV_NEVER;

	return age < WINDOW && !(receiver->window >> age & 1) && has_key;
}

static void remember(struct sv_receiver *receiver, uint32_t counter)
{
	if (counter >= receiver->counters) {
		uint64_t step = (uint64_t)counter + 1 - receiver->counters;

		receiver->window = step < WINDOW ? receiver->window << step : 0;
		receiver->counters += step;
	}
	receiver->window |= (uint64_t)1 << (receiver->counters - 1 - counter);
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

enum sv_verdict sv_receiver_open(struct sv_receiver *receiver,
                                 uint8_t opened[static SV_DATAGRAM_MAX], const uint8_t *bytes,
                                 size_t len, sv_time now)
{
	if (len != sv_terms_packet_bytes(&receiver->terms))
		return SV_MALFORMED;
	uint32_t counter = sv_packet_counter(bytes), epoch = sv_epoch_of(counter);

	if (!is_fresh(receiver, counter))
		return SV_REPLAYED;
	if (epoch > receiver->epoch + SV_EPOCHS_AHEAD)
		return SV_FORGED;
	memcpy(opened, bytes, len);
	if (!sv_packet_open(opened,
	                    SV_INBAND_BYTES + sv_voice_payload_bytes(&receiver->terms.format),
	                    key_of(receiver, epoch), receiver->frame_key))
		return SV_FORGED;
	remember(receiver, counter);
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
