#include "crypto/aes/sbox.h"

#define BYTE(value) value,

const uint8_t sv_aes_sbox[256] = { SV_AES_SBOX(BYTE) };
const uint8_t sv_aes_inverse_sbox[256] = { SV_AES_INVERSE_SBOX(BYTE) };
