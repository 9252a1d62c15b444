/* What happens in a call, as sentences on standard error and, if asked, JSON on standard output. */
#pragma once

#include "cli/call/settings.h"

/* Call first. Keeps the settings, which need not have been read yet. */
void sv_announce_for(const struct sv_call_settings *given);

/* Leaves out the error of an ENDED event, which may be the program's outcome. */
void sv_announce_event(const struct svoice_event *event);

void sv_announce_problem(const struct sv_error *problem);
