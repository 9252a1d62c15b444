/* What SPEEDY's kernels share. */
#pragma once

#include "crypto/speedy/speedy.h"

extern const struct sv_speedy_kernel sv_speedy_avx2, sv_speedy_portable, sv_speedy_reference;

/* The key schedule, leaving each round key as the 24 bytes of a block. */
void sv_speedy_expand_bytes(struct sv_speedy *key, const uint8_t secret[static SV_SPEEDY_KEY]);

/* The same, leaving each as the six columns of sliced.h. */
void sv_speedy_expand_sliced(struct sv_speedy *key, const uint8_t secret[static SV_SPEEDY_KEY]);
