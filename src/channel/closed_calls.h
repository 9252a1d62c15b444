/* The END of connections that are over. A peer that missed it keeps sending, and is told again
 * from here; only the sealed packet is kept, and no key. */
#pragma once

#include "channel/channel.h"
#include "channel/wire.h"

#define SV_CLOSED_CALLS_MAX 32

struct sv_closed_call {
	uint32_t own_id;
	struct sv_path path;
	sv_time next, expires;
	struct sv_wire_datagram end;
};

struct sv_closed_calls {
	struct sv_closed_call latest[SV_CLOSED_CALLS_MAX];
	size_t count;
};

/* Takes `call` with its id, path and END, and sends that unless the peer knows already. */
void sv_closed_calls_add(struct sv_closed_calls *closed_calls,
                         const struct sv_channel_config *config, const struct sv_closed_call *call,
                         bool peer_knows, sv_time now);

/* A datagram came for `own_id`, which is no connection's. */
void sv_closed_calls_repeat(struct sv_closed_calls *closed_calls,
                            const struct sv_channel_config *config, uint32_t own_id, sv_time now);
