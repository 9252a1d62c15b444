/* A listener's half of the handshake: callers wait here between HELLO and CONFIRM. When it is
 * full, the one who came first makes room. */
#pragma once

#include "channel/cookie_limiter.h"
#include "channel/shared.h"

#define SV_HALF_OPEN_MAX 128

struct sv_half_open;

struct sv_acceptor {
	struct sv_shared *shared;
	struct sv_listening listening;
	uint8_t psk[SV_PSK_BYTES];
	uint8_t mac_keys[SV_PATTERN_SAVED + 1][SV_SECRET_BYTES];

	struct sv_cookie_limiter limiter;
	struct sv_bucket hints, notices; /* datagrams and events that strangers can cause */
	sv_time next_expiry;
	size_t arrivals;
	struct sv_half_open *half_open[SV_HALF_OPEN_MAX];
};

/* `acceptor` starts as zeroes, and keeps `shared`. */
void sv_acceptor_init(struct sv_acceptor *acceptor, struct sv_shared *shared);
void sv_acceptor_clear(struct sv_acceptor *acceptor);

/* Forgets the unfinished handshakes that `listening` would not have begun. */
void sv_acceptor_listen(struct sv_acceptor *acceptor, const struct sv_listening *listening);

/* Takes a datagram of either type of HELLO. */
SV_MUST_USE enum sv_verdict sv_acceptor_take_hello(struct sv_acceptor *acceptor,
                                                   const uint8_t *bytes, size_t len,
                                                   const struct sv_path *from, sv_time now);

/* With SV_TAKEN, gives the finished handshake, which the acceptor forgets. Wipe it in any case. */
SV_MUST_USE enum sv_verdict sv_acceptor_take_confirm(struct sv_acceptor *acceptor,
                                                     struct sv_handshake *finished,
                                                     struct sv_handshake_payload *payload,
                                                     const uint8_t *bytes, size_t len,
                                                     const struct sv_path *from, sv_time now);

/* Wipes handshakes that were never finished. Returns when it is next due. */
sv_time sv_acceptor_tick(struct sv_acceptor *acceptor, sv_time now);
