/* What SPEEDY's kernels share. */
#pragma once

#include "crypto/speedy/speedy.h"

extern const struct sv_speedy_kernel sv_speedy_avx2, sv_speedy_portable, sv_speedy_reference;

/* The fractional part of pi, 192 bits a round. */
extern const uint64_t sv_speedy_round_constants[SV_SPEEDY_ROUNDS_MAX - 1][3];

/* The key schedule, leaving each round key as the six columns of sliced.h. */
void sv_speedy_expand_sliced(struct sv_speedy *key, const uint8_t secret[static SV_SPEEDY_KEY]);
