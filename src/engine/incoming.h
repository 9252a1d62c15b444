/* Incoming peers: screening a caller by the answer policy, and an inviter's wait for its one. */
#pragma once

#include "engine/peer.h"

/* An INCOMING or a TURNED_AWAY event. */
void sv_incoming_take_event(struct svoice *endpoint, const struct sv_event *event);

/* Does nothing unless the peer rings here. */
void sv_incoming_answer(struct svoice *endpoint, struct sv_call_peer *peer);

SV_MUST_USE bool sv_incoming_invite(struct svoice *endpoint, struct sv_error *err);
void sv_incoming_take_reply(struct svoice *endpoint, const char *code);
void sv_incoming_met(struct svoice *endpoint, const struct sv_path *path,
                     const struct sv_fingerprint *caller);

/* With a NULL `why`, at the user's wish. Does nothing unless an invitation is open. */
void sv_incoming_end_invitation(struct svoice *endpoint, const struct sv_error *why);

/* Returns when it is next due. */
sv_time sv_incoming_tick(struct svoice *endpoint, sv_time now);
