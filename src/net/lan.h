/* The local network: asking every machine on it, and noticing that it has changed.
 *
 * The groups are those that every machine is in already (224.0.0.1 and ff02::1). So a listener
 * joins nothing, which would announce it, and has nothing to renew when an interface comes up. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "net/transport.h"

#define SV_LAN_PORT 7865
#define SV_LAN_LINKS_MAX 16

/* The interfaces that can multicast. Ready when zeroed. */
struct sv_lan {
	atomic_uint links[SV_LAN_LINKS_MAX]; /* ends at the first 0 */
};

/* The path to everyone. Its `remote` is also the `local` of what a listener gets that way. */
struct sv_path sv_lan_path(void);

/* False if there is none. */
bool sv_lan_find_links(struct sv_lan *lan);

/* Sends on each link in both families, from any thread. Returns 0 if any of that worked. */
int sv_lan_send(const struct sv_lan *lan, struct sv_transport *udp, const uint8_t *bytes,
                size_t len);

/* A descriptor that polls readable when an address or a route has changed, or -1. */
int sv_lan_watch(void);
void sv_lan_watch_clear(int fd);
