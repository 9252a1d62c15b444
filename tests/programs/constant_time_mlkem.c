/* Under MemorySanitizer, stops if an ML-KEM kernel lets the seed, the coins, the secret key or the
 * verdict on a ciphertext steer a branch or an index. The argument "leaky" looks a table up by the
 * shared secret, to show that secrets are still followed at the end. */
#include <stdio.h>
#include <string.h>

#include "crypto/mlkem/kernels.h"
#include "crypto/secret.h"

static uint8_t shared[SV_MLKEM_SHARED_BYTES];

static bool exercise(void)
{
	uint8_t seed[SV_MLKEM_SEED_BYTES] = { 0 }, ciphertext[SV_MLKEM_CIPHERTEXT_BYTES];
	uint8_t public_key[SV_MLKEM_PUBLIC_BYTES], secret_key[SV_MLKEM_SECRET_BYTES];

	sv_mark_secret(seed, sizeof seed);
	sv_mlkem_keygen(public_key, secret_key, seed);
	if (!sv_mlkem_encaps(ciphertext, shared, public_key, seed))
		return false;
	sv_mark_secret(ciphertext, sizeof ciphertext);
	sv_mlkem_decaps(shared, ciphertext, secret_key);
	return sv_mlkem_secret_key_valid(secret_key);
}

/* The sanitizer loses track of small coefficients in a product's high half, so each method is also
 * given input that is secret in every bit. */
static void exercise_methods(const struct sv_mlkem_kernel *kernel)
{
	static const unsigned widths[] = { 1, 4, 10, 12 };
	static struct sv_mlkem_poly in[MLKEM_K], out;
	static uint8_t bytes[sizeof out];

	sv_mark_secret(in, sizeof in);
	sv_mark_secret(bytes, sizeof bytes);
	kernel->sample_noise(&out, bytes);
	kernel->dot(&out, in, in);
	for (size_t i = 0; i < SV_COUNT(widths); i++) {
		kernel->decode(&out, bytes, widths[i]);
		kernel->encode((uint8_t *)&out, in, widths[i]);
	}
	kernel->ntt(&in[0]);
	kernel->inverse_ntt(&in[1]);
}

int main(int argc, char **argv)
{
	static volatile uint8_t table[256];

	if (argc > 1 && !strcmp(argv[1], "leaky"))
		return exercise() ? table[shared[0]] : 0;
	for (const struct sv_kernel *const *row = sv_mlkem_kernels; *row; row++) {
		if (!(*row)->constant_time || !sv_kernel_runs_here(*row))
			continue;
		sv_kernel_prefer((*row)->name);
		if (!exercise())
			return 1;
		exercise_methods((const struct sv_mlkem_kernel *)*row);
		printf("ml-kem %s\n", (*row)->name);
	}
	return 0;
}
