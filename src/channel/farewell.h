/* The last words of calls that are over. A peer that missed the end keeps sending, and is told
 * again from here; only the sealed message is kept, and no key. */
#pragma once

#include "channel/control.h"
#include "channel/host.h"

#define SV_FAREWELLS_MAX 16

struct sv_farewell {
	uint32_t own_id;
	struct sv_path path;
	sv_time next, expires;
	struct sv_message message;
};

struct sv_farewells {
	struct sv_farewell latest[SV_FAREWELLS_MAX];
	size_t count;
};

/* How the peer learns of the end. */
struct sv_parting {
	enum sv_end_code code;
	const struct sv_suite *suite; /* that this end would take, or NULL */
	bool knows;                   /* it ended the call, or has been told in voice packets */
};

void sv_farewell_bid(struct sv_farewells *farewells, const struct sv_host *host,
                     struct sv_control *control, const struct sv_handshake *handshake,
                     struct sv_parting parting, sv_time now);

/* A datagram came for `own_id`, which is no call's. */
void sv_farewell_repeat(struct sv_farewells *farewells, const struct sv_host *host, uint32_t own_id,
                        sv_time now);
