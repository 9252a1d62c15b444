/* Why a call ended or never began, in words and as an exit status. */
#pragma once

#include "channel/channel.h"

#define SV_ENDING_TEXT_SIZE 160

/* What the words need besides the event. */
struct sv_ending_context {
	const char *whom;       /* the other end, as the user knows it */
	const char *saved_name; /* if we dialled a saved peer */
	const struct sv_terms *preferences;
	int send_error;
};

/* As JSON spells it. */
const char *sv_ending_name(enum sv_end_reason reason);

/* True for a hang-up at either end; else fills in `err`. */
SV_MUST_USE bool sv_ending_explain(const struct sv_event *ended,
                                   const struct sv_ending_context *context, struct sv_error *err);

/* Returns `text` or a constant. */
const char *sv_ending_why_turned_away(char text[static SV_ENDING_TEXT_SIZE],
                                      const struct sv_event *event);
