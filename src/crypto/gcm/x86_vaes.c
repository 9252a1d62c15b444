/* GCM with VAES and VPCLMULQDQ on AVX2. */
#include "crypto/gcm/kernels.h"

#if defined(__x86_64__)

#define LANES 2
#include "crypto/gcm/x86_gcm.h"

const struct sv_gcm_kernel sv_gcm_vaes = X86_GCM_KERNEL("vaes", &sv_aes_vaes);

#endif
