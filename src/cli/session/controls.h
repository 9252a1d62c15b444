/* The user's keys and commands. */
#pragma once

#include "cli/session/console.h"
#include "cli/session/session.h"

void sv_controls_obey(struct sv_session *session, const struct sv_input *input);

/* Puts the terminal's question for the peer's name, or puts it again. */
void sv_controls_ask_name(const struct sv_session *session);
