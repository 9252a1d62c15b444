#include "channel/farewell.h"

/* The program may exit before the peer can ask again. */
#define COPIES 3

/* Packets that were already on their way are no sign that the peer missed the end. */
#define GRACE SV_SECOND

void sv_farewell_bid(struct sv_farewells *farewells, const struct sv_host *host,
                     struct sv_control *control, const struct sv_handshake *handshake,
                     struct sv_parting parting, sv_time now)
{
	struct sv_farewell *farewell = &farewells->latest[farewells->count++ % SV_FAREWELLS_MAX];

	*farewell = (struct sv_farewell){
		.own_id = handshake->own_id,
		.path = handshake->path,
		.next = now + (parting.knows ? GRACE : SV_RESEND_MIN),
		.expires = now + SV_FAREWELL_LIFETIME,
	};
	sv_control_seal_end(control, &farewell->message, parting.code, parting.suite);
	for (int copy = 0; !parting.knows && copy < COPIES; copy++)
		sv_host_send(host, &farewell->path, &farewell->message);
}

void sv_farewell_repeat(struct sv_farewells *farewells, const struct sv_host *host, uint32_t own_id,
                        sv_time now)
{
	for (size_t i = 0; i < SV_MIN(farewells->count, SV_FAREWELLS_MAX); i++) {
		struct sv_farewell *farewell = &farewells->latest[i];

		if (farewell->own_id != own_id || now < farewell->next || now >= farewell->expires)
			continue;
		farewell->next = now + SV_KEEPALIVE_INTERVAL;
		sv_host_send(host, &farewell->path, &farewell->message);
	}
}
