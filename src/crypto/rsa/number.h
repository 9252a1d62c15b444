/* Unsigned integers as arrays of limbs, lowest first. Lengths are public; values never steer a
 * branch or an index. */
#pragma once

#include "base/base.h"

#if defined(__SIZEOF_INT128__)
typedef uint64_t sv_limb;
__extension__ typedef unsigned __int128 sv_double_limb;
#else
typedef uint32_t sv_limb;
typedef uint64_t sv_double_limb;
#endif

enum {
	SV_LIMB_BITS = 8 * sizeof(sv_limb),
	SV_RSA_MAX_BITS = 16384,
	SV_MAX_LIMBS = SV_RSA_MAX_BITS / SV_LIMB_BITS,
};

/* An odd modulus, prepared for Montgomery arithmetic with R = 2^(limbs * SV_LIMB_BITS). */
struct sv_modulus {
	size_t limbs;
	sv_limb minus_inverse; /* of value[0] */
	sv_limb value[SV_MAX_LIMBS];
	sv_limb r_squared[SV_MAX_LIMBS];
};
