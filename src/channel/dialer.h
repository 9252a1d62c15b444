/* A caller's half of the handshake: it sends HELLO on every path until the right REPLY comes.
 * Nothing that a stranger could have sent makes it stop. */
#pragma once

#include "channel/parts.h"
#include "channel/shared.h"

#define SV_REPLIES_MAX 4 /* that are put together at once */

struct sv_dial_path {
	struct sv_path path;
	sv_time began, due, pause, v1_sent_at;
	bool has_sent_v2; /* every unit of it */
	unsigned turn, next_unit;
	unsigned units_replied, skips_until; /* those need no repeat before that turn */
	bool has_cookie;
	uint8_t cookie[SV_COOKIE_BYTES];
};

struct sv_attempt {
	bool is_live;
	struct sv_handshake handshake;
	struct sv_noise_message hello;
};

enum sv_dial_outcome {
	SV_DIAL_GOES_ON,
	SV_DIAL_REPLIED, /* see `replied` */
	SV_DIAL_FAILED,  /* see `failure` */
};

struct sv_dialer {
	const struct sv_shared *shared;
	enum sv_dial_outcome outcome;
	uint32_t own_id;
	sv_time deadline, renew_at;
	bool needs_protocol_2, has_asked_version;
	bool expects_one;
	struct sv_fingerprint expected;
	struct sv_public_key pin; /* if it has version 2 keys */

	struct sv_attempt attempts[SV_PROTOCOL_MAX]; /* by version */
	struct sv_dial_path paths[SV_CONNECTION_PATHS_MAX];
	size_t path_count;
	struct sv_dial_reply {
		struct sv_path from;
		struct sv_assembly assembly;
	} replies[SV_REPLIES_MAX];
	size_t reply_count;

	struct sv_handshake replied; /* the copy on which a REPLY is read */
	struct sv_event failure;     /* the likeliest reason so far */
};

/* Free it with sodium_free(). NULL if memory is short. */
SV_MUST_USE struct sv_dialer *sv_dialer_new(const struct sv_shared *shared, sv_connection_id id,
                                            const struct sv_dial *dial, sv_time now);

void sv_dialer_add_path(struct sv_dialer *dialer, const struct sv_path *path, sv_time now);
void sv_dialer_drop_path(struct sv_dialer *dialer, const struct sv_path *path);

/* Takes a REPLY, a cookie or a hint that bears the dialer's id. */
SV_MUST_USE enum sv_verdict sv_dialer_receive(struct sv_dialer *dialer, const uint8_t *bytes,
                                              size_t len, const struct sv_path *from, sv_time now);

/* Returns when it is next due. */
sv_time sv_dialer_tick(struct sv_dialer *dialer, sv_time now);
