/* Reading the reply to an invitation from standard input, however it was pasted. */
#pragma once

#include "cli/session/session.h"
#include "net/invitation.h"

/* A bad code is reported, and another awaited; other commands are obeyed. Fails at the deadline,
 * when no more input can come, or when the user gives up. */
SV_MUST_USE bool sv_reply_await(struct sv_session *session, const struct sv_offer *invitation,
                                sv_time deadline, struct sv_code *reply, struct sv_error *err);
