/* What a group's host tells one member of the others, and the wrapper in which it forwards their
 * datagrams (docs/protocol.md). No I/O. */
#pragma once

#include "base/buffer.h"
#include "keys/peers.h"
#include "net/path.h"
#include <svoice.h>

#define SV_ROSTER_MEMBERS_MAX (SVOICE_PEERS_MAX - 1) /* neither the host nor the recipient */
#define SV_ROSTER_BYTES_MAX 1024
#define SV_FORWARD_TOKEN_BYTES 8

struct sv_member {
	uint32_t number;                   /* the host's for it, never reused */
	bool has_joined;                   /* else it is still being rung */
	uint8_t call_key[SV_X25519_BYTES]; /* all zero until it is known */
	char name[SV_PEER_NAME_SIZE];      /* as the host has saved it, or empty */
	struct sv_address address;         /* whence the host hears it; port 0 if not directly */
};

struct sv_roster {
	uint8_t token[SV_FORWARD_TOKEN_BYTES]; /* marks the recipient's wrappers, both ways */
	struct sv_member members[SV_ROSTER_MEMBERS_MAX];
	size_t count;
};

void sv_roster_write(struct sv_writer *out, const struct sv_roster *roster);

/* Takes any bytes. A name that could not be a saved peer's is left out. */
SV_MUST_USE bool sv_roster_read(struct sv_roster *roster, const uint8_t *bytes, size_t len);

enum sv_wrapper_type {
	SV_WRAPPER_TO_HOST = 0xfe,   /* `member` is whom it is for */
	SV_WRAPPER_FROM_HOST = 0xff, /* `member` is whom it is from */
};

struct sv_wrapper {
	enum sv_wrapper_type type;
	uint32_t member;
	uint8_t token[SV_FORWARD_TOKEN_BYTES];
	const uint8_t *datagram;
	size_t len;
};

void sv_wrapper_write(struct sv_writer *out, const struct sv_wrapper *wrapper);

/* Takes any bytes, and points into them. False if they are not a wrapper. */
SV_MUST_USE bool sv_wrapper_read(struct sv_wrapper *wrapper, const uint8_t *bytes, size_t len);
