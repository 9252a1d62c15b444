/* AES with AES-NI. */
#include "crypto/aes/kernels.h"

#if defined(__x86_64__)

#define LANES 1
#include "crypto/aes/x86_modes.h"

const struct sv_aes_kernel sv_aes_aesni = X86_AES_KERNEL("aesni");

#endif
