/* All the kernel tables together, for --impl. */
#pragma once

#include "base/error.h"

/* Makes every family that has a kernel called `name` use it; the others keep their default.
 * NULL forces nothing. Fails if no family has such a kernel that this processor can run. */
SV_MUST_USE bool sv_kernels_force(const char *name, struct sv_error *err);
