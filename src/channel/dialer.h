/* A caller's half of the handshake: it sends message 1 until a message 2 comes. */
#pragma once

#include "channel/connection.h"

struct sv_dial_path {
	struct sv_path path;
	bool has_cookie;
	uint8_t cookie[SV_COOKIE_BYTES];
};

/* All zeroes unless it is dialling. */
struct sv_dialer {
	bool active, wants_hang_up;
	struct sv_callbacks *host;
	struct sv_handshake handshake;
	struct sv_handshake trial; /* the copy on which a message 2 is read */
	struct sv_message message1;
	struct sv_dial_path candidates[SV_CANDIDATES_MAX];
	size_t candidate_count;
	struct sv_resend resend;
	sv_time deadline;
	struct sv_event failure; /* what to tell at the deadline */
};

void sv_dialer_start(struct sv_dialer *dialer, struct sv_callbacks *host,
                     const struct sv_path *candidates, size_t count, sv_time patience, sv_time now);

/* Each takes a datagram of its type. An authentic message 2 ends the dialling, and begins
 * `connection` if it is from the expected peer. */
SV_MUST_USE enum sv_verdict sv_dialer_take_message2(struct sv_dialer *dialer,
                                                    struct sv_connection *connection,
                                                    struct sv_closed_calls *closed_calls,
                                                    const uint8_t *bytes, size_t len,
                                                    const struct sv_path *from, sv_time now);
SV_MUST_USE enum sv_verdict sv_dialer_take_cookie(struct sv_dialer *dialer, const uint8_t *bytes,
                                                  size_t len, const struct sv_path *from);
SV_MUST_USE enum sv_verdict sv_dialer_take_version(struct sv_dialer *dialer, const uint8_t *bytes,
                                                   size_t len, const struct sv_path *from,
                                                   sv_time now);

/* Returns when it is next due. */
sv_time sv_dialer_tick(struct sv_dialer *dialer, sv_time now);
