/* A transport through NAT, on libnice's ICE. It has a GLib thread of its own, and libnice is
 * loaded only here, so a direct call pays for neither. */
#pragma once

#include "net/address.h"
#include "net/invitation.h"
#include "net/transport.h"
#include "net/via.h"

enum sv_ice_state {
	SV_ICE_GATHERING, /* learning our addresses */
	SV_ICE_OFFERING,  /* `offer` is ready; once the peer's is known, searching for a path */
	SV_ICE_CONNECTED, /* `route` and `peer` are ready, and the transport carries datagrams */
};

/* Close it as any transport. */
struct sv_ice {
	struct sv_transport transport;
	int news_fd; /* polls readable when sv_ice_state() has changed */

	/* Each is constant from the state that names it. */
	struct sv_offer offer;
	enum sv_path_kind route;
	struct sv_address peer;
};

/* Fails, saying what is missing, if this build or this machine has no libnice. */
SV_MUST_USE bool sv_ice_available(struct sv_error *err);

/* Starts gathering, on the addresses that `local` stands for and on its port unless that is 0.
 * `servers` have been located. NULL on failure. */
struct sv_ice *sv_ice_open(const struct sv_via_servers *servers, const struct sv_address *local,
                           bool is_inviter, struct sv_error *err);

enum sv_ice_state sv_ice_state(struct sv_ice *ice);

/* Call once. The search goes on until it succeeds or the transport is closed: a NAT forgets a
 * hole in half a minute, and the other person may take minutes to paste our code. */
void sv_ice_connect(struct sv_ice *ice, const struct sv_offer *peer);

/* Starts to close it, so that closing it later does not wait. */
void sv_ice_stop(struct sv_ice *ice);
