/* Where a datagram came from, and so where the answer goes. Plain data: copy it freely. */
#pragma once

#include <string.h>

#include "base/base.h"

/* No datagram is larger: it fits IPv6's least MTU. */
#define SV_DATAGRAM_MAX 1232

#define SV_IPV4_OFFSET 12

/* IPv4 is held as an IPv4-mapped IPv6 address. There is no padding, so the bytes can be hashed. */
struct sv_address {
	uint8_t ip[16];
	uint32_t zone; /* the interface of a link-local address, or 0 */
	uint32_t port;
};

/* The best first. */
enum sv_path_kind {
	SV_PATH_LOCAL,
	SV_PATH_IPV6,
	SV_PATH_IPV4,
	SV_PATH_PUNCHED,
	SV_PATH_RELAYED,
	SV_PATH_HOST,   /* forwarded by a group's host */
	SV_PATH_SERVER, /* a pair of topics */
};

enum sv_transport_number {
	SV_TRANSPORT_UDP,
	SV_TRANSPORT_ICE,
	SV_TRANSPORT_SERVER, /* `remote` holds the topic to publish on, and the server's number */
	SV_TRANSPORT_LAN,    /* every machine on the link: only for asking who is there */
	SV_TRANSPORT_HOST = 255,
};

struct sv_path {
	struct sv_address remote; /* or whatever else names the far end to the transport */
	struct sv_address local; /* the address that was dialled; all zero lets the system choose */
	uint32_t transport;      /* which of an endpoint's transports carries it */
	enum sv_path_kind kind;
};

static inline bool sv_address_equal(const struct sv_address *a, const struct sv_address *b)
{
	return memcmp(a, b, sizeof *a) == 0;
}

static inline bool sv_address_is_ipv4(const struct sv_address *address)
{
	return memcmp(address->ip, "\0\0\0\0\0\0\0\0\0\0\xff\xff", SV_IPV4_OFFSET) == 0;
}

static inline bool sv_path_equal(const struct sv_path *a, const struct sv_path *b)
{
	return a->transport == b->transport && sv_address_equal(&a->remote, &b->remote);
}
