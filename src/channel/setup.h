/* The messages that take a connection from CONFIRM to the answer, in both versions. */
#pragma once

#include "channel/connection.h"

/* A listener's first step: it challenges a pinned caller that has not proved its ML-KEM key, and
 * accepts any other. */
void sv_setup_judge_caller(struct sv_connection *connection, sv_time now);

/* As sv_channel_give_frame_key(). */
void sv_setup_give_frame_key(struct sv_connection *connection, struct sv_frame_key *key);

/* Takes a message of one of the channel's own types. It may end the connection. */
void sv_setup_take(struct sv_connection *connection, const struct sv_message *message, sv_time now);

/* Takes every step that commands, messages and acknowledgements now allow. Returns when it is
 * next due. */
sv_time sv_setup_advance(struct sv_connection *connection, sv_time now);

/* The peer's voice has come, so it has all that we sent. */
void sv_setup_finish(struct sv_connection *connection, sv_time now);
