/* Something that carries datagrams: UDP, a path found by ICE, or either behind a simulated link. */
#pragma once

#include "net/path.h"

/* Expedited forwarding (RFC 3246), which Wi-Fi and routers send first. */
#define SV_TRAFFIC_CLASS (46 << 2)

struct sv_datagram {
	struct sv_path path;
	size_t len;
	uint8_t bytes[SV_DATAGRAM_MAX + 1]; /* one spare, so that an oversized one shows as such */
};

struct sv_transport {
	int fd; /* polls readable when receive() has something */

	/* From any thread; never blocks or allocates. Returns 0 or an errno value, which says only
	 * that this datagram did not leave: the next one may. */
	int (*send)(struct sv_transport *transport, const uint8_t *bytes, size_t len,
	            const struct sv_path *to);

	/* From one thread; false at once if nothing is waiting. */
	bool (*receive)(struct sv_transport *transport, struct sv_datagram *datagram);

	void (*close)(struct sv_transport *transport);
};

static inline void sv_transport_close(struct sv_transport *transport)
{
	if (transport)
		transport->close(transport);
}
