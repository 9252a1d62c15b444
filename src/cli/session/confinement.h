/* A listener faces strangers for months, so once it is set up it gives up what it does not need. */
#pragma once

#include "cli/session/settings.h"

/* Checks that the devices open, and confines the calling thread and those that it starts. Where
 * the kernel cannot confine, or the devices would then not open, it runs on with less. */
SV_MUST_USE bool sv_confinement_enter(const struct sv_settings *settings, struct sv_error *err);
