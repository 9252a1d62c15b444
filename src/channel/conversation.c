#include "channel/conversation.h"

#include <sodium.h>

#define HANG_UP_PACKETS 5
#define HEARD_AFTER_PACKETS 16
#define TRIAL_TICKS 32

static sv_time tick_of(const struct sv_conversation *conversation)
{
	return sv_voice_tick(&conversation->receiver.terms.format);
}

bool sv_conversation_start(struct sv_conversation *conversation, struct sv_host *host,
                           const struct sv_handshake *handshake, const struct sv_terms *terms,
                           struct sv_conversation_keys *keys, sv_time now)
{
	*conversation = (struct sv_conversation){
		.host = host,
		.last_heard = now,
		.hearing = true,
		.hang_up_deadline = SV_NEVER,
	};
	host->stats.round_trip = 0;
	sv_roaming_start(&conversation->roaming, &handshake->path);
	sv_receiver_start(&conversation->receiver, terms, keys->secrets.receiving.voice,
	                  &keys->own);
	conversation->sender = sv_sender_new(terms, handshake->peer_id, keys->secrets.sending.voice,
	                                     &keys->peer, &conversation->roaming.route);
	sodium_memzero(&keys->secrets, sizeof keys->secrets);
	return conversation->sender != NULL;
}

static void set_flow(struct sv_conversation *conversation, bool hearing, unsigned unheard_for)
{
	struct sv_event event = {
		.kind = SV_EVENT_FLOW,
		.path = conversation->roaming.proved,
		.hearing = hearing,
		.heard = unheard_for == 0,
	};
	bool changed =
		hearing != conversation->hearing || event.heard != (conversation->unheard_for == 0);

	conversation->hearing = hearing;
	conversation->unheard_for = unheard_for;
	if (!changed)
		return;
	atomic_store(&sv_sender_notes(conversation->sender)->deaf, !hearing);
	sv_host_tell(conversation->host, &event);
}

static void take_round_trip(struct sv_conversation *conversation, sv_time sample)
{
	sv_time *smoothed = &conversation->host->stats.round_trip;

	if (sample > 0)
		*smoothed = *smoothed ? *smoothed + (sample - *smoothed) / 4 : sample;
}

static void take_proof(struct sv_conversation *conversation, bool high_half, unsigned value)
{
	if (sv_roaming_take_proof(&conversation->roaming, high_half, value))
		sv_host_tell(conversation->host,
		             &(struct sv_event){ .kind = SV_EVENT_MOVED,
		                                 .path = conversation->roaming.proved });
}

static void take_note(struct sv_conversation *conversation, unsigned kind, unsigned value,
                      bool newest, sv_time now)
{
	struct sv_notes *notes = sv_sender_notes(conversation->sender);

	switch (kind) {
	case SV_NOTE_HANG_UP:
		conversation->peer_hung_up = true;
		break;
	case SV_NOTE_REPORT:
		if (newest)
			atomic_store(&notes->peer_report, (int)value);
		break;
	case SV_NOTE_PING:
		sv_notes_take_ping(notes, value, now);
		break;
	case SV_NOTE_PONG:
		take_round_trip(conversation, sv_notes_take_pong(notes, value, now));
		break;
	case SV_NOTE_CHALLENGE_HIGH:
	case SV_NOTE_CHALLENGE_LOW:
		atomic_store(&notes->proofs_owed[kind - SV_NOTE_CHALLENGE_HIGH], (int)value);
		break;
	case SV_NOTE_PROOF_HIGH:
	case SV_NOTE_PROOF_LOW:
		take_proof(conversation, kind == SV_NOTE_PROOF_HIGH, value);
		break;
	default:
		break;
	}
}

static sv_time trial_length(const struct sv_conversation *conversation)
{
	return TRIAL_TICKS * tick_of(conversation) +
	       SV_MIN(conversation->host->stats.round_trip, SV_SECOND);
}

enum sv_verdict sv_conversation_receive(struct sv_conversation *conversation, const uint8_t *bytes,
                                        size_t len, const struct sv_path *from, sv_time now)
{
	const struct sv_channel_config *config = &conversation->host->config;
	uint8_t packet[SV_DATAGRAM_MAX];
	enum sv_verdict verdict =
		sv_receiver_open(&conversation->receiver, packet, bytes, len, now);

	if (verdict != SV_TAKEN)
		return verdict;
	uint32_t counter = sv_packet_counter(packet);
	unsigned note = sv_load_be16(packet + SV_HEADER_BYTES), kind = note >> SV_NOTE_VALUE_BITS;
	unsigned unheard_for = conversation->unheard_for ? conversation->unheard_for - 1 : 0;
	bool newest = (uint64_t)counter + 1 == conversation->receiver.counters;

	conversation->host->stats.voice_packets++;
	config->voice(config->context, counter, packet + SV_HEADER_BYTES + SV_NOTE_BYTES,
	              sv_voice_payload_bytes(&conversation->receiver.terms.format));
	sodium_memzero(packet, len);

	conversation->last_heard = now;
	if (newest)
		sv_roaming_follow(&conversation->roaming, from, trial_length(conversation), now);
	take_note(conversation, kind, note & SV_NOTE_VALUE_MASK, newest, now);
	set_flow(conversation, true, kind == SV_NOTE_DEAF ? HEARD_AFTER_PACKETS : unheard_for);
	return SV_TAKEN;
}

sv_time sv_conversation_tick(struct sv_conversation *conversation, sv_time now)
{
	struct sv_roaming *roaming = &conversation->roaming;
	sv_time wipe_due = sv_receiver_tick(&conversation->receiver, now);
	sv_time trial_due = sv_roaming_tick(roaming, now);
	sv_time due = SV_MIN(wipe_due, trial_due),
		deaf_at = conversation->last_heard + SV_DEAF_AFTER;

	if (now >= deaf_at)
		set_flow(conversation, false, conversation->unheard_for);
	else
		due = SV_MIN(due, deaf_at);
	if (roaming->route_changed && sv_sender_reroute(conversation->sender, &roaming->route))
		roaming->route_changed = false;
	/* Both wait on the sealing thread, which cannot wake us. */
	if (roaming->route_changed || conversation->hang_up_deadline != SV_NEVER)
		due = SV_MIN(due, now + tick_of(conversation) / 2);
	return due;
}

void sv_conversation_hang_up(struct sv_conversation *conversation, sv_time now)
{
	if (!atomic_exchange(&sv_sender_notes(conversation->sender)->hanging_up, true))
		conversation->hang_up_deadline = now + 2 * tick_of(conversation) * HANG_UP_PACKETS;
}

static unsigned hang_ups_sealed(const struct sv_conversation *conversation)
{
	return atomic_load(&sv_sender_notes(conversation->sender)->hang_ups_sealed);
}

bool sv_conversation_hang_up_done(const struct sv_conversation *conversation, sv_time now)
{
	return hang_ups_sealed(conversation) >= HANG_UP_PACKETS ||
	       now >= conversation->hang_up_deadline;
}

/* The last one sealed may not have left yet. */
bool sv_conversation_hang_up_sent(const struct sv_conversation *conversation)
{
	return hang_ups_sealed(conversation) > 1;
}
