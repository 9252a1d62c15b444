#include "channel/dialer.h"

#include <sodium.h>

/* A version reply proves nothing, so a true message 2 still gets a moment to arrive. */
#define VERSION_GRACE SV_SECOND

static void send_message1(struct sv_dialer *dialer, const struct sv_dial_path *to)
{
	memcpy(dialer->message1.bytes + SV_PREAMBLE_BYTES, to->cookie, sizeof to->cookie);
	sv_callbacks_send(dialer->host, &to->path, &dialer->message1);
}

static void send_to_all(struct sv_dialer *dialer)
{
	for (size_t i = 0; i < dialer->candidate_count; i++)
		send_message1(dialer, &dialer->candidates[i]);
}

void sv_dialer_start(struct sv_dialer *dialer, struct sv_callbacks *host,
                     const struct sv_path *candidates, size_t count, sv_time patience, sv_time now)
{
	struct sv_handshake *handshake = &dialer->handshake;

	dialer->active = true;
	dialer->host = host;
	dialer->candidate_count = SV_MIN(count, SV_CANDIDATES_MAX);
	for (size_t i = 0; i < dialer->candidate_count; i++)
		dialer->candidates[i].path = candidates[i];
	dialer->deadline = patience < SV_NEVER - now ? now + patience : SV_NEVER;
	dialer->failure = (struct sv_event){ .reason = SV_END_UNREACHABLE, .path = candidates[0] };

	handshake->own_id = sv_random_id();
	handshake->began = now;
	sv_message1_write(&handshake->noise, &dialer->message1, host->config.identity,
	                  handshake->own_id);
	send_to_all(dialer);
	sv_resend_start(&dialer->resend, SV_RESEND_MIN, now);
}

static void give_up(struct sv_dialer *dialer, struct sv_event event)
{
	const struct sv_callbacks *host = dialer->host;

	event.kind = SV_EVENT_ENDED;
	sv_wipe(dialer, sizeof *dialer);
	sv_callbacks_tell(host, &event);
}

static bool is_for(const struct sv_dialer *dialer, uint32_t id)
{
	return dialer->active && !dialer->wants_hang_up && id == dialer->handshake.own_id;
}

static void send_message3(struct sv_dialer *dialer, struct sv_connection *connection,
                          struct sv_closed_calls *closed_calls, sv_time now)
{
	struct sv_handshake *handshake = &dialer->trial;
	struct sv_message message3;
	struct sv_event failure = {
		.reason = SV_END_WRONG_KEY,
		.path = handshake->path,
		.fingerprint = sv_fingerprint_of(handshake->noise.remote_static),
	};

	if (!sv_callbacks_expects(dialer->host, &failure.fingerprint)) {
		give_up(dialer, failure);
	} else if (!sv_message3_write(&handshake->noise, &message3, handshake->peer_id,
	                              &dialer->host->config.preferences)) {
		failure.reason = SV_END_PROTOCOL;
		give_up(dialer, failure);
	} else {
		sv_connection_confirm(connection, dialer->host, closed_calls, handshake, &message3,
		                      now);
		sv_wipe(dialer, sizeof *dialer);
	}
}

enum sv_verdict sv_dialer_take_message2(struct sv_dialer *dialer, struct sv_connection *connection,
                                        struct sv_closed_calls *closed_calls, const uint8_t *bytes,
                                        size_t len, const struct sv_path *from, sv_time now)
{
	struct sv_handshake *trial = &dialer->trial;
	struct sv_greeting greeting;

	if (!is_for(dialer, sv_receiver_id(bytes)))
		return SV_STRAY;
	*trial = dialer->handshake;
	if (!sv_message2_read(&trial->noise, &greeting, bytes, len))
		return SV_FORGED;
	trial->peer_id = greeting.listener_id;
	trial->path = *from;
	memcpy(trial->commitment, greeting.commitment, sizeof trial->commitment);
	send_message3(dialer, connection, closed_calls, now);
	return SV_TAKEN;
}

enum sv_verdict sv_dialer_take_cookie(struct sv_dialer *dialer, const uint8_t *bytes, size_t len,
                                      const struct sv_path *from)
{
	if (len != SV_ADDRESSED_BYTES + SV_COOKIE_BYTES)
		return SV_MALFORMED;
	if (!is_for(dialer, sv_receiver_id(bytes)))
		return SV_STRAY;
	for (size_t i = 0; i < dialer->candidate_count; i++) {
		struct sv_dial_path *candidate = &dialer->candidates[i];

		if (!sv_address_equal(&candidate->path.remote, &from->remote))
			continue;
		memcpy(candidate->cookie, bytes + SV_ADDRESSED_BYTES, sizeof candidate->cookie);
		/* Only the first is used at once: small cookies must not draw large messages. */
		if (!candidate->has_cookie)
			send_message1(dialer, candidate);
		candidate->has_cookie = true;
		return SV_TAKEN;
	}
	return SV_STRAY;
}

enum sv_verdict sv_dialer_take_version(struct sv_dialer *dialer, const uint8_t *bytes, size_t len,
                                       const struct sv_path *from, sv_time now)
{
	if (!sv_has_preamble(bytes, len) || sv_preamble_version(bytes) == SV_PROTOCOL_VERSION)
		return SV_MALFORMED;
	if (!is_for(dialer, sv_preamble_id(bytes)))
		return SV_STRAY;
	dialer->deadline = SV_MIN(dialer->deadline, now + VERSION_GRACE);
	dialer->failure = (struct sv_event){
		.reason = SV_END_OTHER_VERSION,
		.path = *from,
		.version = sv_preamble_version(bytes),
	};
	return SV_TAKEN;
}

sv_time sv_dialer_tick(struct sv_dialer *dialer, sv_time now)
{
	if (!dialer->active)
		return SV_NEVER;
	if (dialer->wants_hang_up)
		dialer->failure.reason = SV_END_HUNG_UP;
	if (dialer->wants_hang_up || now >= dialer->deadline) {
		give_up(dialer, dialer->failure);
		return SV_NEVER;
	}
	if (sv_resend_is_due(&dialer->resend, now))
		send_to_all(dialer);
	return SV_MIN(dialer->resend.due, dialer->deadline);
}
