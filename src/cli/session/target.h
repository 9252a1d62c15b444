/* Whom to dial: HOST[:PORT], a saved NAME, or NAME@HOST[:PORT]. */
#pragma once

#include "cli/session/session.h"

/* Fills in the caller's part of `plan`, which then points into `text` and `peers`. */
SV_MUST_USE bool sv_target_find(struct sv_plan *plan, const char *text,
                                const struct sv_peers *peers, struct sv_error *err);

/* Reads the saved peers, and warns of lines that cannot be read. Free them whatever the result. */
SV_MUST_USE bool sv_target_load_peers(struct sv_peers *peers, struct sv_error *err);
