/* Gives the Arm64 kernels their intrinsics. The crypto instructions are optional, so only functions
 * marked SV_ARM64_CRYPTO may use them. Include this before any other header that has intrinsics. */
#pragma once

#include "crypto/unroll.h"

#if defined(__AARCH64EL__)

#if defined(__clang__) && __clang_major__ < 16 && !defined(__ARM_FEATURE_AES)
/* These versions declare the intrinsics only if the whole file is compiled for them. */
#define __ARM_FEATURE_AES 1
#define __ARM_FEATURE_SHA2 1
#endif

#include <arm_neon.h>

#if defined(__clang__)
#define SV_ARM64_CRYPTO __attribute__((target("crypto")))
#else
#define SV_ARM64_CRYPTO __attribute__((target("+crypto")))
#endif

#endif
