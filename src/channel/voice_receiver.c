#include "channel/voice_receiver.h"

#define HANG_UP_PACKETS 5
#define HEARD_AFTER_PACKETS 16
#define TRIAL_TICKS 32

static sv_time tick_of(const struct sv_voice_receiver *voice)
{
	return sv_voice_tick(&voice->receiver.terms.format);
}

bool sv_voice_receiver_start(struct sv_voice_receiver *voice, const struct sv_handshake *handshake,
                             const struct sv_terms *terms, struct sv_voice_keys *keys, sv_time now)
{
	*voice = (struct sv_voice_receiver){ .hearing = true, .hang_up_deadline = SV_NEVER };
	sv_receiver_start(&voice->receiver, terms, sv_pattern_protocol(handshake->pattern),
	                  keys->secrets.receiving.voice, keys->own ? &keys->own->secret : NULL,
	                  now);
	sv_roaming_start(&voice->roaming, &handshake->path, tick_of(voice), now);
	voice->sender = sv_sender_new(terms, handshake->peer_id, keys->secrets.sending.voice,
	                              &keys->peer, &voice->roaming.route);
	sv_wipe(&keys->secrets, sizeof keys->secrets);
	return voice->sender != NULL;
}

static void set_hearing(struct sv_voice_receiver *voice, bool hearing)
{
	if (hearing != voice->hearing)
		atomic_store(&sv_sender_inband(voice->sender)->deaf, !hearing);
	voice->hearing = hearing;
}

static void take_round_trip(struct sv_voice_receiver *voice, sv_time sample)
{
	sv_time *smoothed = &voice->round_trip;

	if (sample > 0)
		*smoothed = *smoothed ? *smoothed + (sample - *smoothed) / 4 : sample;
}

static void take_note(struct sv_voice_receiver *voice, unsigned kind, unsigned value, bool newest,
                      sv_time now)
{
	struct sv_inband *inband = sv_sender_inband(voice->sender);

	switch (kind) {
	case SV_INBAND_HANG_UP:
		voice->peer_hung_up = true;
		break;
	case SV_INBAND_REPORT:
		if (newest)
			atomic_store(&inband->peer_report, (int)value);
		break;
	case SV_INBAND_PING:
		sv_inband_take_ping(inband, value, now);
		break;
	case SV_INBAND_PONG:
		take_round_trip(voice, sv_inband_take_pong(inband, value, now));
		break;
	case SV_INBAND_DEAF:
		voice->unheard_for = HEARD_AFTER_PACKETS;
		break;
	default:
		break;
	}
}

static void roam(struct sv_voice_receiver *voice, unsigned kind, unsigned value,
                 const struct sv_path *newest_from, sv_time now)
{
	sv_time trial = TRIAL_TICKS * tick_of(voice) + SV_MIN(voice->round_trip, SV_SECOND);
	atomic_int *proofs_owed = sv_sender_inband(voice->sender)->proofs_owed;

	if (newest_from)
		sv_roaming_follow(&voice->roaming, newest_from, trial, now);
	if (kind == SV_INBAND_CHALLENGE_HIGH || kind == SV_INBAND_CHALLENGE_LOW)
		atomic_store(&proofs_owed[kind - SV_INBAND_CHALLENGE_HIGH], (int)value);
	if (kind == SV_INBAND_PROOF_HIGH || kind == SV_INBAND_PROOF_LOW)
		sv_roaming_take_proof(&voice->roaming, kind == SV_INBAND_PROOF_HIGH, value);
}

enum sv_verdict sv_voice_receiver_open(struct sv_voice_receiver *voice,
                                       struct sv_wire_datagram *opened, const uint8_t *bytes,
                                       size_t len, const struct sv_path *from, sv_time now)
{
	enum sv_verdict verdict = sv_receiver_open(&voice->receiver, opened, bytes, len, now);

	if (verdict == SV_TAKEN || verdict == SV_REPLAYED)
		sv_roaming_hear(&voice->roaming, from, now);
	if (verdict != SV_TAKEN)
		return verdict;
	unsigned note = sv_load_be16(opened->bytes + SV_HEADER_BYTES);
	unsigned kind = note >> SV_INBAND_VALUE_BITS, value = note & SV_INBAND_VALUE_MASK;
	bool newest = (uint64_t)sv_packet_counter(bytes) + 1 == voice->receiver.replay.next;

	set_hearing(voice, true);
	voice->unheard_for -= voice->unheard_for > 0;
	take_note(voice, kind, value, newest, now);
	if (voice->receiver.protocol == 1)
		roam(voice, kind, value, newest ? from : NULL, now);
	return SV_TAKEN;
}

void sv_voice_receiver_move(struct sv_voice_receiver *voice, const struct sv_path *path)
{
	sv_roaming_start(&voice->roaming, path, tick_of(voice), voice->receiver.last_heard);
}

sv_time sv_voice_receiver_tick(struct sv_voice_receiver *voice, sv_time now)
{
	struct sv_roaming *roaming = &voice->roaming;
	sv_time wipe_due = sv_receiver_tick(&voice->receiver, now);
	sv_time trial_due = sv_roaming_tick(roaming, now);
	sv_time due = SV_MIN(wipe_due, trial_due);
	sv_time deaf_at = voice->receiver.last_heard + SV_DEAF_AFTER;

	if (now >= deaf_at)
		set_hearing(voice, false);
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
