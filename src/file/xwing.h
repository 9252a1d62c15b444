/* X-Wing (draft-connolly-cfrg-xwing-kem): one key encapsulation from ML-KEM-768 and X25519, which
 * holds as long as either does. */
#pragma once

#include "keys/xwing_key.h"

enum {
	SV_XWING_COINS_BYTES = SV_MLKEM_COINS_BYTES + SV_X25519_BYTES,
	SV_XWING_CIPHERTEXT_BYTES = SV_MLKEM_CIPHERTEXT_BYTES + SV_X25519_BYTES,
	SV_XWING_SHARED_BYTES = 32,
};

/* `coins` are fresh random bytes. Fails for a key that no honest program makes. */
SV_MUST_USE bool sv_xwing_encaps(uint8_t ciphertext[static SV_XWING_CIPHERTEXT_BYTES],
                                 uint8_t shared[static SV_XWING_SHARED_BYTES],
                                 const uint8_t public_key[static SV_XWING_PUBLIC_BYTES],
                                 const uint8_t coins[static SV_XWING_COINS_BYTES]);

/* Another's ciphertext gives an unrelated secret. Fails only for an X25519 share of low order. */
SV_MUST_USE bool sv_xwing_decaps(uint8_t shared[static SV_XWING_SHARED_BYTES],
                                 const uint8_t ciphertext[static SV_XWING_CIPHERTEXT_BYTES],
                                 const struct sv_xwing_secret *secret);
