/* How long a receiver of music waits for each frame, and how many repeats it asks for. It keeps,
 * for each spell of 80 ms, how late the latest frame was, and weighs delay against dropouts.
 *
 * A frame's transit is its arrival less the end of its block by the sender's clock: its delay, plus
 * an unknown constant. */
#pragma once

#include "frame/payload.h"

#define SV_MUSIC_SPELLS 320

struct sv_music_policy {
	struct sv_music_spell {
		int64_t index;
		/* A bit for each frame that has come: in its own packet; by the next; at all. */
		uint32_t own, once, any;
		unsigned frames; /* in a block */
		sv_time least;   /* transit of a packet */
		sv_time worst;   /* transit of a frame, by the packet that first brought it */
		bool is_judged;
		sv_time lateness; /* once judged: the wait that it needed */
	} spells[SV_MUSIC_SPELLS];
	int64_t first, newest; /* indexes; -1 at first */
	int64_t excused;       /* spells up to this one teach nothing */
	sv_time needed;        /* the wait that arrivals call for */

	/* The results. A frame is due `lag` after its start by the sender's clock, which is `wait`
	 * after the quickest packets bring it. */
	sv_time lag, wait;
	enum sv_scheme_id scheme;
	double loss;
	sv_time jitter;
};

void sv_music_policy_init(struct sv_music_policy *policy);

/* Once for each packet, whose first frame is `number`. */
void sv_music_policy_note(struct sv_music_policy *policy, int64_t number,
                          const struct sv_layout *layout, sv_time arrival);

/* The packets of these moments are late because we send too much, which no wait would cure. */
void sv_music_policy_excuse(struct sv_music_policy *policy);
