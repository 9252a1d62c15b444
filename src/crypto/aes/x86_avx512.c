/* AES with VAES on AVX-512. */
#include "crypto/aes/kernels.h"

#if defined(__x86_64__)

#define LANES 4
#include "crypto/aes/x86_modes.h"

const struct sv_aes_kernel sv_aes_avx512 = X86_AES_KERNEL("avx512");

#endif
