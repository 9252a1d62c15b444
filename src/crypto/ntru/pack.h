/* Polynomials as bytes. Only the first 676 coefficients are stored; unpacking zeroes the rest. */
#pragma once

#include "crypto/ntru/kernels.h"

enum {
	NTRU_PACKED_3_BYTES = 136,
	NTRU_PACKED_Q_BYTES = 930,
};

/* Coefficients 0, 1 and 2, five to a byte. Those from the 677th on must be zero. */
void sv_ntru_pack_3(uint8_t bytes[static NTRU_PACKED_3_BYTES], const struct sv_ntru_poly *a);
void sv_ntru_unpack_3(struct sv_ntru_poly *a, const uint8_t bytes[static NTRU_PACKED_3_BYTES]);

/* Eleven bits each. The four spare bits at the end are written as zeroes and not read. */
void sv_ntru_pack_q(uint8_t bytes[static NTRU_PACKED_Q_BYTES], const struct sv_ntru_poly *a);
void sv_ntru_unpack_q(struct sv_ntru_poly *a, const uint8_t bytes[static NTRU_PACKED_Q_BYTES]);
