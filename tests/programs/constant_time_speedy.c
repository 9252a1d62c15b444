/* Under MemorySanitizer, stops if a SPEEDY kernel that is marked constant-time lets the key or the
 * data steer a branch or an index. Given "leaky", runs the reference, which does. */
#include <stdio.h>
#include <string.h>

#include "crypto/secret.h"
#include "crypto/speedy/speedy.h"

#define BLOCKS ((size_t)11) /* a whole batch of the widest kernel, and part of another */

static void exercise(const struct sv_kernel *kernel, unsigned rounds)
{
	uint8_t secret[SV_SPEEDY_KEY] = { 0 }, data[BLOCKS * SV_SPEEDY_BLOCK] = { 0 };
	const uint8_t nonce[SV_SPEEDY_NONCE] = { 0 };
	struct sv_speedy key;

	sv_mark_secret(secret, sizeof secret);
	sv_mark_secret(data, sizeof data);
	sv_speedy_init_with(&key, kernel, secret, rounds);
	sv_speedy_encrypt(&key, data, data, BLOCKS);
	sv_speedy_decrypt(&key, data, data, BLOCKS);
	sv_speedy_ctr(&key, nonce, data, data, sizeof data - 1);
}

int main(int argc, char **argv)
{
	bool leaky = argc > 1 && !strcmp(argv[1], "leaky");

	for (const struct sv_kernel *const *row = sv_speedy_kernels; *row; row++) {
		if ((*row)->constant_time == leaky || !sv_kernel_runs_here(*row))
			continue;
		for (unsigned rounds = SV_SPEEDY_ROUNDS_MIN; rounds <= SV_SPEEDY_ROUNDS_MAX;
		     rounds++)
			exercise(*row, rounds);
		printf("speedy %s\n", (*row)->name);
	}
	return 0;
}
