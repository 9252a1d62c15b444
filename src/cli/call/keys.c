#include "cli/call/keys.h"

/* No finger is this quick; it covers terminals that do not bracket a paste. */
#define BURST_GAP (25 * SV_MS)
/* A held key first repeats within the one time, and then again within the other. */
#define REPEAT_DELAY_MAX (750 * SV_MS)
#define REPEAT_GAP (130 * SV_MS)
/* So that the loss of a paste's closing bracket cannot disable the keys. */
#define PASTE_GAP_MAX SV_SECOND

#define BRACKET_MASK 0xffffffffffffU
#define PASTE_BEGINS 0x1b5b3230307eU /* ESC [ 2 0 0 ~ */
#define PASTE_ENDS 0x1b5b3230317eU

void sv_keys_feed(struct sv_keys *keys, char byte, sv_time now)
{
	sv_time gap = keys->recent ? now - keys->last_at : SV_NEVER;
	bool is_same = (uint8_t)keys->recent == (uint8_t)byte;
	bool was_in_paste = keys->is_in_paste && gap < PASTE_GAP_MAX;

	keys->recent = keys->recent << 8 | (uint8_t)byte;
	keys->last_at = now;
	keys->is_in_paste = was_in_paste ? (keys->recent & BRACKET_MASK) != PASTE_ENDS
	                                 : (keys->recent & BRACKET_MASK) == PASTE_BEGINS;
	if (was_in_paste || (!is_same && gap < BURST_GAP)) {
		keys->pending = 0;
	} else if (is_same && gap < REPEAT_GAP) {
		if (keys->is_doubtful)
			keys->pending = 0;
	} else {
		/* The same key again is a second press only if no third follows at once. */
		keys->is_doubtful = is_same && gap < REPEAT_DELAY_MAX;
		keys->pending = byte;
		keys->due_at = now + (keys->is_doubtful ? REPEAT_GAP : BURST_GAP);
	}
}

sv_time sv_keys_due(const struct sv_keys *keys)
{
	return keys->pending ? keys->due_at : SV_NEVER;
}

char sv_keys_take(struct sv_keys *keys, sv_time now)
{
	char key = keys->pending;

	if (now < keys->due_at)
		return 0;
	keys->pending = 0;
	return key;
}
