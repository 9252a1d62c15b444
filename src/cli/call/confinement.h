/* A listener is open to strangers for months, so it gives up what it does not need. */
#pragma once

#include "base/error.h"
#include <svoice.h>

/* Call it before any thread is started. Fails if the sound devices do not open, and warns if
 * writing cannot be limited. */
SV_MUST_USE bool sv_confinement_enter(const struct svoice_config *config, struct sv_error *err);
