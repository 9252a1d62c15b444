/* Under MemorySanitizer, stops if an AES, GCM or SHA-256 kernel that is marked constant-time lets a
 * key or a message steer a branch or an index, or loses track of one on the way to its output.
 * The argument "leaky" runs the table kernel, which must be caught. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "crypto/aes/kernels.h"
#include "crypto/gcm/gcm.h"
#include "crypto/secret.h"
#include "crypto/sha256/hkdf.h"

enum {
	LONGEST = 2600, /* two of the widest batches, and more */
	LENGTH_STEP = 7,
	DENSE_TO = 300,
};

static const uint8_t public_bytes[LONGEST];
static uint8_t secret[100], plain[LONGEST], out[LONGEST + SV_GCM_TAG];

static void require(bool holds, const char *complaint)
{
	if (holds)
		return;
	fprintf(stderr, "%s\n", complaint);
	exit(1);
}

static void require_secret(const void *bytes, size_t len)
{
#ifdef SV_TRACKING_SECRETS
	require(!len || __msan_test_shadow(bytes, len) >= 0, "the secret was not followed");
#else
	(void)bytes, (void)len;
#endif
}

static size_t next_length(size_t len)
{
	return len + (len < DENSE_TO ? LENGTH_STEP : DENSE_TO + 1);
}

static void exercise_aes(const struct sv_kernel *kernel)
{
	struct sv_aes_key key;

	for (size_t secret_len = 16; secret_len <= 32; secret_len += 8) {
		sv_aes_init_with(&key, kernel, secret, secret_len);
		sv_aes_encrypt_block(&key, out, public_bytes);
		require_secret(out, SV_AES_BLOCK);
		for (size_t len = 0; len <= LONGEST; len = next_length(len)) {
			sv_aes_ctr(&key, out, public_bytes, len, public_bytes);
			require_secret(out, len);
			sv_aes_eea2(&key, out, plain, 7 * len, 1, 2, 0);
			sv_aes_cbc_encrypt(&key, out, plain, len / 16 * 16, secret);
			sv_aes_cbc_decrypt(&key, out, out, len / 16 * 16, secret);
		}
	}
}

static void exercise_gcm(const struct sv_kernel *kernel)
{
	const uint8_t *nonce = public_bytes, *header = public_bytes;
	struct sv_gcm_key key;

	sv_gcm_init_with(&key, kernel, secret);
	for (size_t len = 0; len <= LONGEST; len = next_length(len))
		for (size_t header_len = 0; header_len < LONGEST;
		     header_len = 16 * header_len + 8) {
			size_t sealed_len = len + SV_GCM_TAG;

			sv_gcm_seal(&key, out, plain, len, header, header_len, nonce);
			require_secret(out + len, SV_GCM_TAG);
			require(sv_gcm_open(&key, out, out, sealed_len, header, header_len, nonce),
			        "a message was refused");
			require(!sv_gcm_open(&key, out, out, sealed_len, header, header_len + 1,
			                     nonce),
			        "a forgery was accepted");
		}
}

static void exercise_sha256(const struct sv_kernel *kernel)
{
	sv_kernel_prefer(kernel->name);
	for (size_t len = 0; len <= DENSE_TO; len = next_length(len)) {
		sv_hmac(out, secret, 1 + len % sizeof secret, plain, len);
		require_secret(out, SV_SHA256_LEN);
		sv_hkdf(out, len, secret, SV_SHA256_LEN, plain, len, public_bytes, 10);
		require_secret(out, len);
	}
}

static void walk(const char *family, const struct sv_kernel *const *table,
                 void (*exercise)(const struct sv_kernel *))
{
	for (; *table; table++) {
		bool runs = sv_kernel_runs_here(*table);

		if (!(*table)->constant_time)
			continue;
		if (runs)
			exercise(*table);
		printf("%s %s%s\n", family, (*table)->name,
		       runs ? "" : " (not checked: this processor cannot run it)");
	}
}

int main(int argc, char **argv)
{
	sv_mark_secret(secret, sizeof secret);
	sv_mark_secret(plain, sizeof plain);
	if (argc > 1 && !strcmp(argv[1], "leaky")) {
		exercise_aes(&sv_aes_table.base);
		return 0;
	}
	walk("aes", sv_aes_kernels, exercise_aes);
	walk("gcm", sv_gcm_kernels, exercise_gcm);
	walk("sha-256", sv_sha256_kernels, exercise_sha256);
	return 0;
}
