/* Where our voice goes. It follows the peer's newest packet at once, but only on trial: a new
 * address must echo a challenge, or we go back to the last proved one and rest. Otherwise a peer
 * could forge its address and turn the call's packets on a stranger. */
#pragma once

#include "base/clock.h"
#include "net/path.h"

struct sv_route {
	struct sv_path path;
	int32_t challenge; /* SV_INBAND_NONE on a proved path */
};

struct sv_roaming {
	struct sv_route route;
	bool route_changed; /* the owner clears it once the sender knows */
	struct sv_path proved;
	sv_time trial_start, trial_end, rest_end;
	sv_time wasted; /* on failed trials, since the factor last doubled */
	int rest_factor;
	uint32_t proof;
	unsigned guesses;
};

void sv_roaming_start(struct sv_roaming *roaming, const struct sv_path *proved);

/* The peer's newest authentic packet came from `from`. A trial lasts `trial_length` at most. */
void sv_roaming_follow(struct sv_roaming *roaming, const struct sv_path *from, sv_time trial_length,
                       sv_time now);

/* Takes half of a proof. True if the address on trial is proved by it. */
bool sv_roaming_take_proof(struct sv_roaming *roaming, bool high_half, unsigned value);

/* Ends a trial whose time is up. Returns when it is next due. */
sv_time sv_roaming_tick(struct sv_roaming *roaming, sv_time now);
