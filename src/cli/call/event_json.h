/* What happens in a call, as lines of JSON on standard output. svoice(1) lists the keys. */
#pragma once

#include "cli/call/settings.h"

void sv_event_json(const struct svoice_event *event, const struct sv_call_settings *settings);
void sv_event_json_problem(const struct sv_error *problem);
