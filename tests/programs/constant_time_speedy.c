/* Under MemorySanitizer, stops if a SPEEDY kernel that is marked constant-time lets the key or the
 * data steer a branch or an index. Given a kernel's name, runs that one whatever its mark. */
#include <stdio.h>
#include <string.h>

#include "crypto/speedy/speedy.h"

#if defined(__has_feature)
#if __has_feature(memory_sanitizer)
#include <sanitizer/msan_interface.h>
#define MARK_SECRET(array) __msan_poison(array, sizeof(array))
#endif
#endif
#ifndef MARK_SECRET
#define MARK_SECRET(array) (void)(array)
#endif

enum {
	BLOCKS = 11
}; /* a whole batch of the widest kernel, and part of another */

static void exercise(const struct sv_kernel *kernel, unsigned rounds)
{
	uint8_t secret[SV_SPEEDY_KEY] = { 0 }, data[BLOCKS * SV_SPEEDY_BLOCK] = { 0 };
	const uint8_t nonce[SV_SPEEDY_NONCE] = { 0 };
	struct sv_speedy key;

	MARK_SECRET(secret);
	MARK_SECRET(data);
	sv_speedy_init_with(&key, kernel, secret, rounds);
	sv_speedy_encrypt(&key, data, data, BLOCKS);
	sv_speedy_decrypt(&key, data, data, BLOCKS);
	sv_speedy_ctr(&key, nonce, data, data, sizeof data - 1);
}

int main(int argc, char **argv)
{
	for (const struct sv_kernel *const *row = sv_speedy_kernels; *row; row++) {
		bool wanted = argc > 1 ? !strcmp(argv[1], (*row)->name) : (*row)->constant_time;

		if (!wanted || !sv_kernel_runs_here(*row))
			continue;
		for (unsigned rounds = SV_SPEEDY_ROUNDS_MIN; rounds <= SV_SPEEDY_ROUNDS_MAX;
		     rounds++)
			exercise(*row, rounds);
		printf("speedy %s\n", (*row)->name);
	}
	return 0;
}
