/* GCM with AES-NI and PCLMULQDQ. */
#include "crypto/gcm/kernels.h"

#if defined(__x86_64__)

#define LANES 1
#include "crypto/gcm/x86_gcm.h"

const struct sv_gcm_kernel sv_gcm_aesni = X86_GCM_KERNEL("aesni", &sv_aes_aesni);

#endif
