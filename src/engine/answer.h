/* The answer policy: what becomes of a caller who has proved its key. No I/O and no state. */
#pragma once

#include "base/clock.h"

/* Who gives way to whom. */
enum sv_standing {
	SV_STRANGER,
	SV_SAVED,
	SV_NAMED, /* saved, and listed to be answered without asking */
};

struct sv_caller {
	enum sv_standing standing;
	bool is_expected;  /* false if an invitation names someone else */
	bool can_group;    /* its protocol and cipher can take part in a group */
	bool brings_group; /* it invites us to its own */
};

enum sv_occupancy {
	SV_LINE_FREE,
	SV_LINE_DIALLING,
	SV_LINE_RINGING, /* here */
	SV_LINE_TALKING,
	SV_LINE_CLOSED, /* takes no more calls */
};

struct sv_callee {
	bool answers_anyone;
	bool is_room; /* it lets callers into the running call, and is that call's host */

	enum sv_occupancy occupancy;
	/* Of the present call's peers. */
	size_t peer_count;
	bool has_ringing_stranger;
	enum sv_standing standing;   /* the highest */
	sv_time silent_for;          /* the least */
	bool can_group;              /* all can */
	sv_time same_key_silent_for; /* of the one with the caller's key; negative if there is none
	                              */
};

enum sv_admission {
	SV_ADMIT_NEW_CALL, /* in place of any present one */
	SV_ADMIT_TO_ROOM,  /* in place of any peer with the same key, or a ringing stranger */
	SV_REFUSE_UNEXPECTED,
	SV_REFUSE_BUSY,
	SV_REFUSE_FULL,
	SV_REFUSE_CANNOT_GROUP,
};

enum sv_admission sv_answer_admit(const struct sv_callee *callee, const struct sv_caller *caller);

/* Whether one who is admitted is answered without asking. */
bool sv_answer_is_automatic(const struct sv_callee *callee, const struct sv_caller *caller);

/* Whether we connect to a group's member, where nobody may be there to hear that it joins. */
bool sv_answer_takes_member(bool is_unattended, bool answers_anyone, enum sv_standing member);
