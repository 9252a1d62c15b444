/* Addresses as people write them, and as sockets take them. */
#pragma once

#include <sys/socket.h>

#include "base/error.h"
#include "net/path.h"

#define SV_DEFAULT_PORT 7864
#define SV_ADDRESS_TEXT_MAX 80
#define SV_ADDRESSES_MAX 8
#define SV_HOST_NAME_SIZE 256
#define SV_HOST_TEXT_SIZE (SV_HOST_NAME_SIZE + 8)

struct sv_host {
	char name[SV_HOST_NAME_SIZE]; /* or an IP address, without brackets */
	unsigned port;
};

struct sv_addresses {
	struct sv_address at[SV_ADDRESSES_MAX];
	size_t count;
};

/* Reads HOST, HOST:PORT, an IPv6 literal (with a zone or not) or [LITERAL]:PORT. Looks nothing up.
 */
SV_MUST_USE bool sv_host_parse(struct sv_host *host, const char *text, unsigned default_port,
                               struct sv_error *err);

/* The same for a host to listen on, where port 0 asks for any free one. */
SV_MUST_USE bool sv_host_parse_local(struct sv_host *host, const char *text, unsigned default_port,
                                     struct sv_error *err);

/* Writes what sv_host_parse() reads, without the port if that is `implied_port`; returns `text`. */
char *sv_host_format(char text[static SV_HOST_TEXT_SIZE], const struct sv_host *host,
                     unsigned implied_port);

/* Whether it is written as an IP address, and so resolves at once. */
bool sv_host_is_literal(const struct sv_host *host);

/* Whether it is written as this machine: "localhost" or a loopback address. */
bool sv_host_is_loopback(const struct sv_host *host);

/* Finds its addresses, in the system's order of preference. May block on the resolver. */
SV_MUST_USE bool sv_host_resolve(struct sv_addresses *found, const struct sv_host *host,
                                 struct sv_error *err);

/* Parses, then resolves. */
SV_MUST_USE bool sv_address_resolve(struct sv_addresses *found, const char *text,
                                    unsigned default_port, struct sv_error *err);

/* Reads [[ADDR:]PORT] or ADDR; NULL is the default port. No ADDR is "::", that is every address
 * of both families. Port 0 asks for any free one. */
SV_MUST_USE bool sv_address_for_listening(struct sv_address *address, const char *text,
                                          struct sv_error *err);

/* Writes IP:PORT, or the IP alone if the port is `implied_port`, and returns `text`. */
char *sv_address_format(char text[static SV_ADDRESS_TEXT_MAX], const struct sv_address *address,
                        unsigned implied_port);

/* False if `from` is neither IPv4 nor IPv6. */
bool sv_address_from_socket(struct sv_address *address, const struct sockaddr *from);

/* AF_INET for an IPv4 address, else AF_INET6. */
int sv_address_family(const struct sv_address *address);

/* For a socket of `family`. Returns the length, or 0 if such a socket cannot use the address. */
socklen_t sv_address_to_socket(struct sockaddr_storage *to, const struct sv_address *address,
                               int family);

bool sv_address_is_multicast(const struct sv_address *address);

enum sv_reach {
	SV_REACH_ANY,     /* the wildcard */
	SV_REACH_MACHINE, /* loopback */
	SV_REACH_LINK,    /* link-local */
	SV_REACH_NETWORK, /* private, or behind a carrier's NAT */
	SV_REACH_INTERNET,
};

enum sv_reach sv_address_reach(const struct sv_address *address);

/* The addresses at which others can dial a socket bound to `bound`, the widest reach first.
 * Loopback is listed only if there is nothing else. */
void sv_address_list_own(struct sv_addresses *own, const struct sv_address *bound);

/* The address, with port 0, from which the routing table sends to `remote`. False if there is no
 * route. Sends nothing. */
bool sv_address_source(struct sv_address *source, const struct sv_address *remote);

/* Those of its own addresses from which this machine reaches the internet, so that behind a VPN
 * the others stay hidden. With no such route, all of them. */
void sv_address_list_routed(struct sv_addresses *own, const struct sv_address *bound);

/* The kind of a path that leads straight to `remote`. */
enum sv_path_kind sv_address_kind(const struct sv_address *remote);
