/* Putting keys together from their numbers. */
#pragma once

#include "crypto/rsa/kernels.h"

enum {
	RSA_USUAL_EXPONENT = 65537
};

/* Prepares a key whose `n.value` and `exponent` are set, and whose other limbs are zero. */
void sv_rsa_prepare_public(struct sv_rsa_public *key, size_t bits);
