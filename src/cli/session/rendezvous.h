/* Finding a path through NAT by an exchange of codes, before a session connects. */
#pragma once

#include "cli/session/session.h"
#include "net/invitation.h"

/* Each shows our code, waits for a path, and connects the session to it with its plan completed.
 * If the user gives up they succeed, with the session's `should_quit` set. */
SV_MUST_USE bool sv_rendezvous_invite(struct sv_session *session, struct sv_servers *servers,
                                      const struct sv_address *local, struct sv_error *err);
SV_MUST_USE bool sv_rendezvous_accept(struct sv_session *session, struct sv_servers *servers,
                                      const struct sv_code *invitation, struct sv_error *err);
