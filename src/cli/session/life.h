/* A call's life in a session: ring, answer, talk, end. */
#pragma once

#include "cli/session/session.h"

void sv_life_take_event(struct sv_session *session, const struct sv_line_event *event);

/* What time alone brings about: lost devices, the end of --input and --duration, fresh figures. */
void sv_life_tend(struct sv_session *session);

/* Silences the microphone while the call is muted or being hung up, and only then. */
void sv_life_apply_mute(struct sv_session *session);

void sv_life_hang_up(struct sv_session *session);
