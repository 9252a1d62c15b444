/* AES-128 in counter mode for the Cortex-M3 and M4, in assembly. Only firmware builds have it.
 *
 * It indexes a 1 KB table by secrets. That takes constant time only where every read of the table
 * costs the same: in SRAM, or in flash with its cache, if any, turned off. */
#pragma once

#include "crypto/aes/aes.h"

struct sv_aes128_thumb2 {
	uint32_t round_keys[11][4];
};

void sv_aes128_thumb2_init(struct sv_aes128_thumb2 *key, const uint8_t secret[static 16]);

/* As sv_aes_ctr(). Unaligned data is slower, and needs the core's default of not trapping on it. */
void sv_aes128_thumb2_ctr(const struct sv_aes128_thumb2 *key, uint8_t *out, const uint8_t *in,
                          size_t len, const uint8_t counter[static SV_AES_BLOCK]);
