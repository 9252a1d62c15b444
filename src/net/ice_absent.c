/* Takes the place of ice.c in a build without libnice. */
#include "net/ice.h"

#include <stdlib.h>

bool sv_ice_available(struct sv_error *err)
{
	return sv_fail(
		err, SV_EXIT_FAILURE,
		"install libnice (Debian: libnice-dev) and build svoice again, or call by address",
		"invitations need libnice, and this svoice was built without it");
}

struct sv_ice *sv_ice_open(const struct sv_via_servers *servers, const struct sv_address *local,
                           bool is_inviter, struct sv_error *err)
{
	(void)servers, (void)local, (void)is_inviter;
	(void)!sv_ice_available(err);
	return NULL;
}

/* Nothing can be opened, so these cannot be reached. */

enum sv_ice_state sv_ice_state(struct sv_ice *ice)
{
	(void)ice;
	abort();
}

void sv_ice_connect(struct sv_ice *ice, const struct sv_offer *peer)
{
	(void)ice, (void)peer;
	abort();
}

void sv_ice_stop(struct sv_ice *ice)
{
	(void)ice;
}
