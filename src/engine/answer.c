#include "engine/answer.h"

#include <svoice.h>

/* A peer that was killed, or whose hang-up was lost, must not hold the line for its time-out. One
 * that calls again with the same key has all but proved that. */
#define ABANDONED_AFTER (2 * SV_SECOND)
#define RESTARTED_AFTER (500 * SV_MS)

static bool is_abandoned(const struct sv_callee *callee, const struct sv_caller *caller)
{
	if (callee->peer_count == 1 && callee->same_key_silent_for >= RESTARTED_AFTER)
		return true;
	/* A saved peer's call may only have paused, and a stranger must not end it. */
	return callee->silent_for >= ABANDONED_AFTER &&
	       (caller->standing > SV_STRANGER || callee->standing == SV_STRANGER);
}

static enum sv_admission admit_to_room(const struct sv_callee *callee,
                                       const struct sv_caller *caller)
{
	bool is_restarted = callee->same_key_silent_for >= RESTARTED_AFTER;

	if (!caller->can_group)
		return SV_REFUSE_CANNOT_GROUP;
	if (caller->brings_group || !callee->can_group ||
	    (callee->same_key_silent_for >= 0 && !is_restarted))
		return SV_REFUSE_BUSY;
	bool takes_a_place =
		is_restarted || (callee->has_ringing_stranger && caller->standing > SV_STRANGER);

	return callee->peer_count - takes_a_place < SVOICE_PEERS_MAX ? SV_ADMIT_TO_ROOM
	                                                             : SV_REFUSE_FULL;
}

enum sv_admission sv_answer_admit(const struct sv_callee *callee, const struct sv_caller *caller)
{
	if (!caller->is_expected)
		return SV_REFUSE_UNEXPECTED;
	if (callee->occupancy == SV_LINE_FREE)
		return SV_ADMIT_NEW_CALL;
	if (callee->occupancy == SV_LINE_CLOSED || callee->occupancy == SV_LINE_DIALLING)
		return SV_REFUSE_BUSY;
	if (is_abandoned(callee, caller))
		return SV_ADMIT_NEW_CALL;
	enum sv_admission admission =
		callee->is_room ? admit_to_room(callee, caller) : SV_REFUSE_BUSY;
	bool outranks_ring =
		callee->occupancy == SV_LINE_RINGING && caller->standing > callee->standing;

	return admission != SV_ADMIT_TO_ROOM && outranks_ring ? SV_ADMIT_NEW_CALL : admission;
}

bool sv_answer_is_automatic(const struct sv_callee *callee, const struct sv_caller *caller)
{
	return callee->answers_anyone || caller->standing == SV_NAMED;
}

bool sv_answer_takes_member(bool is_unattended, bool answers_anyone, enum sv_standing member)
{
	return !is_unattended || answers_anyone || member > SV_STRANGER;
}
