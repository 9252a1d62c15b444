/* The plain transport: one UDP socket for both families. */
#pragma once

#include "base/error.h"
#include "net/transport.h"

/* Binds to `local`, and rewrites it as bound: port 0 becomes the port that was chosen, and "::"
 * becomes 0.0.0.0 on a system without IPv6. Returns NULL on failure. */
struct sv_transport *sv_udp_open(struct sv_address *local, struct sv_error *err);

/* Binds to `port` on every address beside other programs, which all get what is multicast to it. */
struct sv_transport *sv_udp_open_shared(unsigned port, struct sv_error *err);
