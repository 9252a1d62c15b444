#include "base/bytes.h"
#include "crypto/sha256/kernels.h"

const struct sv_kernel *const sv_sha256_kernels[] = {
#if defined(__AARCH64EL__)
	&sv_sha256_armv8.base,
#endif
#if defined(__x86_64__)
	&sv_sha256_shani.base,
#endif
	&sv_sha256_portable.base,
	&sv_sha256_unrolled_ahead.base,
	&sv_sha256_rolled.base,
	&sv_sha256_reference.base,
#if __STDC_HOSTED__
	&sv_sha256_openssl.base,
#endif
	NULL,
};

const uint32_t sv_sha256_round_constants[64] = {
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4,
	0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe,
	0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f,
	0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7,
	0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc,
	0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b,
	0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116,
	0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
	0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
	0xc67178f2,
};

static const uint32_t initial_state[8] = {
	0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
	0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

void sv_sha256_init(struct sv_sha256 *hash)
{
	sv_sha256_init_with(hash, sv_kernel_select(sv_sha256_kernels));
}

void sv_sha256_init_with(struct sv_sha256 *hash, const struct sv_kernel *kernel)
{
	__builtin_memcpy(hash->state, initial_state, sizeof initial_state);
	hash->len = 0;
	hash->kernel = (const struct sv_sha256_kernel *)kernel;
}

void sv_sha256_update(struct sv_sha256 *hash, const void *data, size_t len)
{
	const uint8_t *bytes = data;

	for (size_t step; len; bytes += step, len -= step, hash->len += step) {
		size_t held = (size_t)(hash->len % SV_SHA256_BLOCK);

		if (!held && len >= SV_SHA256_BLOCK) {
			step = len - len % SV_SHA256_BLOCK;
			hash->kernel->compress(hash->state, bytes, step / SV_SHA256_BLOCK);
			continue;
		}
		step = SV_MIN(len, SV_SHA256_BLOCK - held);
		__builtin_memcpy(hash->pending + held, bytes, step);
		if (held + step == SV_SHA256_BLOCK)
			hash->kernel->compress(hash->state, hash->pending, 1);
	}
}

static void finish(struct sv_sha256 *hash, uint8_t *digest)
{
	static const uint8_t padding[SV_SHA256_BLOCK] = { 0x80 };
	size_t held = (size_t)(hash->len % SV_SHA256_BLOCK), length_at = SV_SHA256_BLOCK - 8;

	__builtin_memcpy(hash->pending + held, padding, SV_SHA256_BLOCK - held);
	if (held >= length_at) {
		hash->kernel->compress(hash->state, hash->pending, 1);
		__builtin_memset(hash->pending, 0, SV_SHA256_BLOCK);
	}
	sv_store_be64(hash->pending + length_at, 8 * hash->len);
	hash->kernel->compress(hash->state, hash->pending, 1);
	for (size_t i = 0; i < 8; i++)
		sv_store_be32(digest + 4 * i, hash->state[i]);
}

void sv_sha256_final(struct sv_sha256 *hash, uint8_t digest[static SV_SHA256_LEN])
{
	if (hash->kernel->finish)
		hash->kernel->finish(hash, NULL, digest);
	else
		finish(hash, digest);
	sv_wipe(hash->state, sizeof hash->state);
	sv_wipe(hash->pending, sizeof hash->pending);
}

void sv_sha256(uint8_t digest[static SV_SHA256_LEN], const void *data, size_t len)
{
	struct sv_sha256 hash;

	sv_sha256_init(&hash);
	sv_sha256_update(&hash, data, len);
	sv_sha256_final(&hash, digest);
}
