/* The last words of calls that are over. A peer that missed the end keeps sending, and is told
 * again from here; only the sealed message is kept, and no key. */
#pragma once

#include "channel/callbacks.h"
#include "channel/control.h"

#define SV_CLOSED_CALLS_MAX 16

struct sv_closed_call {
	uint32_t own_id;
	struct sv_path path;
	sv_time next, expires;
	struct sv_message message;
};

struct sv_closed_calls {
	struct sv_closed_call latest[SV_CLOSED_CALLS_MAX];
	size_t count;
};

/* How the peer learns of the end. */
struct sv_close_reason {
	enum sv_end_code code;
	const struct sv_suite *suite; /* that this end would take, or NULL */
	bool knows;                   /* it ended the call, or has been told in voice packets */
};

void sv_closed_calls_add(struct sv_closed_calls *closed_calls, const struct sv_callbacks *host,
                         struct sv_control *control, const struct sv_handshake *handshake,
                         struct sv_close_reason parting, sv_time now);

/* A datagram came for `own_id`, which is no call's. */
void sv_closed_calls_repeat(struct sv_closed_calls *closed_calls, const struct sv_callbacks *host,
                            uint32_t own_id, sv_time now);
