/* AES with VAES on AVX2. */
#include "crypto/aes/kernels.h"

#if defined(__x86_64__)

#define LANES 2
#include "crypto/aes/x86_modes.h"

const struct sv_aes_kernel sv_aes_vaes = X86_AES_KERNEL("vaes");

#endif
