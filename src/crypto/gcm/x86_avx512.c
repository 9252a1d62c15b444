/* GCM with VAES and VPCLMULQDQ on AVX-512. */
#include "crypto/gcm/kernels.h"

#if defined(__x86_64__)

#define LANES 4
#include "crypto/gcm/x86_gcm.h"

const struct sv_gcm_kernel sv_gcm_avx512 = X86_GCM_KERNEL("avx512", &sv_aes_avx512);

#endif
