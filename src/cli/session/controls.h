/* The user's keys and commands. */
#pragma once

#include "cli/session/console.h"
#include "cli/session/session.h"

void sv_controls_obey(struct sv_session *session, const struct sv_input *input);

/* The terminal's question for the peer's name: ask it (again), or withdraw it if it is open. */
void sv_controls_ask_name(void);
void sv_controls_stop_naming(struct sv_session *session);
