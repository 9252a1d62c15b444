/* A listener's half of the handshake: callers wait here between message 1 and message 3, and are
 * then let in to ring or turned away. When it is full, the one who came first makes room. */
#pragma once

#include "channel/connection.h"
#include "channel/cookie_limiter.h"

#define SV_HALF_OPEN_MAX 128

struct sv_half_open {
	bool present;
	sv_time expires;
	unsigned repeats;
	sv_time knocked; /* when its message 3 first came during another call, or SV_NEVER */
	struct sv_bucket attempts;
	uint8_t message1_hash[SV_SHA256_LEN];
	struct sv_handshake handshake;
	struct sv_message message2;
};

struct sv_acceptor {
	struct sv_callbacks *host;
	struct sv_connection *connection;
	struct sv_closed_calls *closed_calls;
	struct sv_cookie_limiter gate;
	struct sv_bucket notices, rumours; /* TURNED_AWAY events, with and without proof of a key */
	struct sv_handshake trial;         /* the copy on which a message is read */
	sv_time next_expiry;
	size_t arrivals;
	struct sv_half_open seats[SV_HALF_OPEN_MAX];
};

/* `acceptor` starts as zeroes, and keeps all three pointers. */
void sv_acceptor_init(struct sv_acceptor *acceptor, struct sv_callbacks *host,
                      struct sv_connection *connection, struct sv_closed_calls *closed_calls);

SV_MUST_USE enum sv_verdict sv_acceptor_take_message1(struct sv_acceptor *acceptor,
                                                      const uint8_t *bytes, size_t len,
                                                      const struct sv_path *from, sv_time now);
SV_MUST_USE enum sv_verdict sv_acceptor_take_message3(struct sv_acceptor *acceptor,
                                                      const uint8_t *bytes, size_t len,
                                                      sv_time now);

/* Wipes handshakes that were never finished. Returns when it is next due. */
sv_time sv_acceptor_tick(struct sv_acceptor *acceptor, sv_time now);
