#include "channel/voice_receiver.h"

#include <sodium.h>

#define HANG_UP_PACKETS 5
#define HEARD_AFTER_PACKETS 16
#define TRIAL_TICKS 32

static sv_time tick_of(const struct sv_voice_receiver *voice)
{
	return sv_voice_tick(&voice->receiver.terms.format);
}

bool sv_voice_receiver_start(struct sv_voice_receiver *voice, struct sv_callbacks *host,
                             const struct sv_handshake *handshake, const struct sv_terms *terms,
                             struct sv_voice_receiver_keys *keys, sv_time now)
{
	*voice = (struct sv_voice_receiver){
		.host = host,
		.last_heard = now,
		.hearing = true,
		.hang_up_deadline = SV_NEVER,
	};
	host->stats.round_trip = 0;
	sv_roaming_start(&voice->roaming, &handshake->path);
	sv_receiver_start(&voice->receiver, terms, keys->secrets.receiving.voice, &keys->own);
	voice->sender = sv_sender_new(terms, handshake->peer_id, keys->secrets.sending.voice,
	                              &keys->peer, &voice->roaming.route);
	sv_wipe(&keys->secrets, sizeof keys->secrets);
	return voice->sender != NULL;
}

static void set_flow(struct sv_voice_receiver *voice, bool hearing, unsigned unheard_for)
{
	struct sv_event event = {
		.kind = SV_EVENT_FLOW,
		.path = voice->roaming.proved,
		.hearing = hearing,
		.heard = unheard_for == 0,
	};
	bool changed = hearing != voice->hearing || event.heard != (voice->unheard_for == 0);

	voice->hearing = hearing;
	voice->unheard_for = unheard_for;
	if (!changed)
		return;
	atomic_store(&sv_sender_inband(voice->sender)->deaf, !hearing);
	sv_callbacks_tell(voice->host, &event);
}

static void take_round_trip(struct sv_voice_receiver *voice, sv_time sample)
{
	sv_time *smoothed = &voice->host->stats.round_trip;

	if (sample > 0)
		*smoothed = *smoothed ? *smoothed + (sample - *smoothed) / 4 : sample;
}

static void take_proof(struct sv_voice_receiver *voice, bool high_half, unsigned value)
{
	if (sv_roaming_take_proof(&voice->roaming, high_half, value))
		sv_callbacks_tell(voice->host, &(struct sv_event){ .kind = SV_EVENT_MOVED,
		                                                   .path = voice->roaming.proved });
}

static void take_note(struct sv_voice_receiver *voice, unsigned kind, unsigned value, bool newest,
                      sv_time now)
{
	struct sv_inband *notes = sv_sender_inband(voice->sender);

	switch (kind) {
	case SV_INBAND_HANG_UP:
		voice->peer_hung_up = true;
		break;
	case SV_INBAND_REPORT:
		if (newest)
			atomic_store(&notes->peer_report, (int)value);
		break;
	case SV_INBAND_PING:
		sv_inband_take_ping(notes, value, now);
		break;
	case SV_INBAND_PONG:
		take_round_trip(voice, sv_inband_take_pong(notes, value, now));
		break;
	case SV_INBAND_CHALLENGE_HIGH:
	case SV_INBAND_CHALLENGE_LOW:
		atomic_store(&notes->proofs_owed[kind - SV_INBAND_CHALLENGE_HIGH], (int)value);
		break;
	case SV_INBAND_PROOF_HIGH:
	case SV_INBAND_PROOF_LOW:
		take_proof(voice, kind == SV_INBAND_PROOF_HIGH, value);
		break;
	default:
		break;
	}
}

static sv_time trial_length(const struct sv_voice_receiver *voice)
{
	return TRIAL_TICKS * tick_of(voice) + SV_MIN(voice->host->stats.round_trip, SV_SECOND);
}

enum sv_verdict sv_voice_receiver_receive(struct sv_voice_receiver *voice, const uint8_t *bytes,
                                          size_t len, const struct sv_path *from, sv_time now)
{
	const struct sv_channel_config *config = &voice->host->config;
	uint8_t packet[SV_DATAGRAM_MAX];
	enum sv_verdict verdict = sv_receiver_open(&voice->receiver, packet, bytes, len, now);

	if (verdict != SV_TAKEN)
		return verdict;
	uint32_t counter = sv_packet_counter(packet);
	unsigned note = sv_load_be16(packet + SV_HEADER_BYTES), kind = note >> SV_INBAND_VALUE_BITS;
	unsigned unheard_for = voice->unheard_for ? voice->unheard_for - 1 : 0;
	bool newest = (uint64_t)counter + 1 == voice->receiver.counters;

	voice->host->stats.voice_packets++;
	config->voice(config->context, counter, packet + SV_HEADER_BYTES + SV_INBAND_BYTES,
	              sv_voice_payload_bytes(&voice->receiver.terms.format));
	sv_wipe(packet, len);

	voice->last_heard = now;
	if (newest)
		sv_roaming_follow(&voice->roaming, from, trial_length(voice), now);
	take_note(voice, kind, note & SV_INBAND_VALUE_MASK, newest, now);
	set_flow(voice, true, kind == SV_INBAND_DEAF ? HEARD_AFTER_PACKETS : unheard_for);
	return SV_TAKEN;
}

sv_time sv_voice_receiver_tick(struct sv_voice_receiver *voice, sv_time now)
{
	struct sv_roaming *roaming = &voice->roaming;
	sv_time wipe_due = sv_receiver_tick(&voice->receiver, now);
	sv_time trial_due = sv_roaming_tick(roaming, now);
	sv_time due = SV_MIN(wipe_due, trial_due), deaf_at = voice->last_heard + SV_DEAF_AFTER;

	if (now >= deaf_at)
		set_flow(voice, false, voice->unheard_for);
	else
		due = SV_MIN(due, deaf_at);
	if (roaming->route_changed && sv_sender_reroute(voice->sender, &roaming->route))
		roaming->route_changed = false;
	/* Both wait on the sealing thread, which cannot wake us. */
	if (roaming->route_changed || voice->hang_up_deadline != SV_NEVER)
		due = SV_MIN(due, now + tick_of(voice) / 2);
	return due;
}

void sv_voice_receiver_hang_up(struct sv_voice_receiver *voice, sv_time now)
{
	if (!atomic_exchange(&sv_sender_inband(voice->sender)->hanging_up, true))
		voice->hang_up_deadline = now + 2 * tick_of(voice) * HANG_UP_PACKETS;
}

static unsigned hang_ups_sealed(const struct sv_voice_receiver *voice)
{
	return atomic_load(&sv_sender_inband(voice->sender)->hang_ups_sealed);
}

bool sv_voice_receiver_hang_up_done(const struct sv_voice_receiver *voice, sv_time now)
{
	return hang_ups_sealed(voice) >= HANG_UP_PACKETS || now >= voice->hang_up_deadline;
}

/* The last one sealed may not have left yet. */
bool sv_voice_receiver_hang_up_sent(const struct sv_voice_receiver *voice)
{
	return hang_ups_sealed(voice) > 1;
}
