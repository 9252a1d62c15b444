/* Where our voice goes in version 1, which can challenge an address only with voice packets. Once
 * the proved address has fallen silent it follows the peer's newest packet, but on trial: the new
 * address must echo the challenge, or we go back and rest. Otherwise a peer could forge its address
 * and turn the call's packets on a stranger. */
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
	sv_time proved_heard, silence; /* a trial waits for so much of it */
	sv_time trial_start, trial_end, rest_end;
	sv_time wasted; /* on failed trials, since the factor last doubled */
	int rest_factor;
	uint32_t proof;
	unsigned guesses;
};

void sv_roaming_start(struct sv_roaming *roaming, const struct sv_path *proved, sv_time tick,
                      sv_time now);

/* A voice packet came from `from`, though perhaps after a copy that someone raced ahead. */
void sv_roaming_hear(struct sv_roaming *roaming, const struct sv_path *from, sv_time now);

/* The peer's newest authentic packet came from `from`. A trial lasts `trial_length` at most. */
void sv_roaming_follow(struct sv_roaming *roaming, const struct sv_path *from, sv_time trial_length,
                       sv_time now);

/* Takes half of a proof, which may make the address on trial the proved one. */
void sv_roaming_take_proof(struct sv_roaming *roaming, bool high_half, unsigned value);

/* Ends a trial whose time is up. Returns when it is next due. */
sv_time sv_roaming_tick(struct sv_roaming *roaming, sv_time now);
