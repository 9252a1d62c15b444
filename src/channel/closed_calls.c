#include "channel/closed_calls.h"

/* The program may exit before the peer can ask again. */
#define COPIES 3

/* Packets that were already on their way are no sign that the peer missed the end. */
#define GRACE SV_SECOND
#define REPEAT_INTERVAL (250 * SV_MS)

void sv_closed_calls_add(struct sv_closed_calls *closed_calls,
                         const struct sv_channel_config *config, const struct sv_closed_call *call,
                         bool peer_knows, sv_time now)
{
	struct sv_closed_call *kept =
		&closed_calls->latest[closed_calls->count++ % SV_CLOSED_CALLS_MAX];

	*kept = *call;
	kept->next = now + (peer_knows ? GRACE : SV_RESEND_MIN);
	kept->expires = now + SV_CLOSED_CALL_LIFETIME;
	for (int copy = 0; !peer_knows && copy < COPIES; copy++)
		config->send(config->context, &call->path, call->end.bytes, call->end.len);
}

void sv_closed_calls_repeat(struct sv_closed_calls *closed_calls,
                            const struct sv_channel_config *config, uint32_t own_id, sv_time now)
{
	for (size_t i = 0; i < SV_MIN(closed_calls->count, SV_CLOSED_CALLS_MAX); i++) {
		struct sv_closed_call *call = &closed_calls->latest[i];

		if (call->own_id != own_id || now < call->next || now >= call->expires)
			continue;
		call->next = now + REPEAT_INTERVAL;
		config->send(config->context, &call->path, call->end.bytes, call->end.len);
	}
}
