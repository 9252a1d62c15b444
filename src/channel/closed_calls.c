#include "channel/closed_calls.h"

/* The program may exit before the peer can ask again. */
#define COPIES 3

/* Packets that were already on their way are no sign that the peer missed the end. */
#define GRACE SV_SECOND

void sv_closed_calls_add(struct sv_closed_calls *closed_calls, const struct sv_callbacks *host,
                         struct sv_control *control, const struct sv_handshake *handshake,
                         struct sv_close_reason parting, sv_time now)
{
	struct sv_closed_call *farewell =
		&closed_calls->latest[closed_calls->count++ % SV_CLOSED_CALLS_MAX];

	*farewell = (struct sv_closed_call){
		.own_id = handshake->own_id,
		.path = handshake->path,
		.next = now + (parting.knows ? GRACE : SV_RESEND_MIN),
		.expires = now + SV_CLOSED_CALL_LIFETIME,
	};
	sv_control_seal_end(control, &farewell->message, parting.code, parting.suite);
	for (int copy = 0; !parting.knows && copy < COPIES; copy++)
		sv_callbacks_send(host, &farewell->path, &farewell->message);
}

void sv_closed_calls_repeat(struct sv_closed_calls *closed_calls, const struct sv_callbacks *host,
                            uint32_t own_id, sv_time now)
{
	for (size_t i = 0; i < SV_MIN(closed_calls->count, SV_CLOSED_CALLS_MAX); i++) {
		struct sv_closed_call *farewell = &closed_calls->latest[i];

		if (farewell->own_id != own_id || now < farewell->next || now >= farewell->expires)
			continue;
		farewell->next = now + SV_KEEPALIVE_INTERVAL;
		sv_callbacks_send(host, &farewell->path, &farewell->message);
	}
}
