/* Under MemorySanitizer, stops if an NTRU kernel lets the coins, the secret key or the verdict on a
 * ciphertext steer a branch or an index. The argument "leaky" looks a table up by the shared
 * secret, to show that secrets are still followed at the end. */
#include <stdio.h>
#include <string.h>

#include "crypto/ntru/ntru.h"
#include "crypto/secret.h"

static uint8_t shared[SV_NTRU_SHARED_BYTES];

static void exercise(void)
{
	uint8_t coins[SV_NTRU_KEYGEN_COINS] = { 0 }, ciphertext[SV_NTRU_CIPHERTEXT_BYTES];
	uint8_t public_key[SV_NTRU_PUBLIC_BYTES], secret_key[SV_NTRU_SECRET_BYTES];

	sv_mark_secret(coins, sizeof coins);
	sv_ntru_keygen_from_coins(public_key, secret_key, coins);
	sv_ntru_encaps_from_coins(ciphertext, shared, public_key, coins);
	sv_mark_secret(secret_key, sizeof secret_key);
	sv_mark_secret(ciphertext, sizeof ciphertext);
	sv_ntru_decaps(shared, ciphertext, secret_key);
}

int main(int argc, char **argv)
{
	static volatile uint8_t table[256];

	if (argc > 1 && !strcmp(argv[1], "leaky")) {
		exercise();
		return table[shared[0]];
	}
	for (const struct sv_kernel *const *row = sv_ntru_kernels; *row; row++) {
		if (!sv_kernel_runs_here(*row))
			continue;
		sv_kernel_prefer((*row)->name);
		exercise();
		printf("ntru %s\n", (*row)->name);
	}
	return 0;
}
