/* Under MemorySanitizer, stops if an RSA kernel of ours lets a key, a message or a blinding factor
 * steer a branch or an index. The argument "leaky" looks a table up by a decrypted byte, to show
 * that secrets are still followed at the end. */
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "crypto/rsa/kernels.h"
#include "crypto/secret.h"

static struct sv_rsa_private key;
static uint8_t message[32];

static void mark_key_secret(void)
{
	for (size_t side = 0; side < 2; side++) {
		struct sv_modulus *prime = &key.primes[side];

		sv_mark_secret(&prime->minus_inverse, sizeof prime->minus_inverse);
		sv_mark_secret(prime->value, sizeof prime->value);
		sv_mark_secret(prime->r_squared, sizeof prime->r_squared);
	}
	sv_mark_secret(key.exponents, sizeof key.exponents);
	sv_mark_secret(key.q_inverse, sizeof key.q_inverse);
}

/* Key generation marks its own random bytes. The first decryption has the wrong length. */
static bool exercise(size_t bits)
{
	uint8_t block[SV_RSA_MAX_BYTES];

	sv_rsa_generate_from_seed(&key, bits, (const uint8_t[SV_RSA_SEED_BYTES]){ 1 });
	mark_key_secret();
	sv_mark_secret(message, sizeof message);
	return sv_rsa_encrypt(&key.public_key, block, message, sizeof message, NULL, 0) &&
	       !sv_rsa_decrypt(&key, message, sizeof message - 1, block, bits / 8, NULL, 0) &&
	       sv_rsa_decrypt(&key, message, sizeof message, block, bits / 8, NULL, 0);
}

int main(int argc, char **argv)
{
	static volatile uint8_t table[256];

	if (sodium_init() < 0)
		return 1;
	if (argc > 1 && !strcmp(argv[1], "leaky"))
		return !exercise(1024) || table[message[0]];
	for (const struct sv_kernel *const *row = sv_rsa_kernels; *row; row++) {
		if (((const struct sv_rsa_kernel *)*row)->peer || !sv_kernel_runs_here(*row))
			continue;
		sv_kernel_prefer((*row)->name);
		if (!exercise(1024) || (!(*row)->by_name_only && !exercise(2048)))
			return 1;
		printf("rsa %s\n", (*row)->name);
	}
	return 0;
}
