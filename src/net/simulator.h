/* --simulate: a transport that loses and delays what is sent through another. */
#pragma once

#include "net/impairment.h"
#include "net/transport.h"

/* Takes over `inner`, and closes it on failure too. Closing waits, for a second at most, until
 * what is still on its way has left. */
struct sv_transport *sv_simulator_open(struct sv_transport *inner,
                                       const struct sv_impairment *impairment,
                                       struct sv_error *err);
