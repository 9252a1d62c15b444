/* What SPEEDY's kernels share. */
#pragma once

#include "crypto/speedy/speedy.h"

extern const struct sv_speedy_kernel sv_speedy_reference;
