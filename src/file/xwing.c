#include "file/xwing.h"

#include <sodium.h>
#include <string.h>

#include "crypto/keccak/keccak.h"

struct combiner_input {
	uint8_t mlkem_shared[SV_MLKEM_SHARED_BYTES];
	uint8_t x25519_shared[SV_X25519_BYTES];
	uint8_t share[SV_X25519_BYTES];
	uint8_t x25519_public[SV_X25519_BYTES];
	uint8_t label[6];
};

static void combine(uint8_t *shared, struct combiner_input *input, const uint8_t *share,
                    const uint8_t *x25519_public)
{
	memcpy(input->share, share, sizeof input->share);
	memcpy(input->x25519_public, x25519_public, sizeof input->x25519_public);
	memcpy(input->label, "\\.//^\\", sizeof input->label);
	sv_sha3_256(shared, input, sizeof *input);
}

bool sv_xwing_encaps(uint8_t ciphertext[static SV_XWING_CIPHERTEXT_BYTES],
                     uint8_t shared[static SV_XWING_SHARED_BYTES],
                     const uint8_t public_key[static SV_XWING_PUBLIC_BYTES],
                     const uint8_t coins[static SV_XWING_COINS_BYTES])
{
	const uint8_t *x25519_public = public_key + SV_MLKEM_PUBLIC_BYTES;
	const uint8_t *ephemeral = coins + SV_MLKEM_COINS_BYTES;
	uint8_t *share = ciphertext + SV_MLKEM_CIPHERTEXT_BYTES;
	struct combiner_input input;
	bool ok = sv_mlkem_encaps(ciphertext, input.mlkem_shared, public_key, coins) &&
	          crypto_scalarmult_base(share, ephemeral) == 0 &&
	          crypto_scalarmult(input.x25519_shared, ephemeral, x25519_public) == 0;

	if (ok)
		combine(shared, &input, share, x25519_public);
	sv_wipe(&input, sizeof input);
	return ok;
}

bool sv_xwing_decaps(uint8_t shared[static SV_XWING_SHARED_BYTES],
                     const uint8_t ciphertext[static SV_XWING_CIPHERTEXT_BYTES],
                     const struct sv_xwing_secret *secret)
{
	const uint8_t *share = ciphertext + SV_MLKEM_CIPHERTEXT_BYTES;
	struct combiner_input input;

	if (crypto_scalarmult(input.x25519_shared, secret->x25519, share) != 0)
		return false;
	sv_mlkem_decaps(input.mlkem_shared, ciphertext, secret->mlkem);
	combine(shared, &input, share, secret->x25519_public);
	sv_wipe(&input, sizeof input);
	return true;
}
