/* OpenSSL's SHA-256 as a kernel. Only its older interface lets a caller supply the state; that is
 * also its fastest. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include <openssl/sha.h>
#include <string.h>

#include "crypto/sha256/kernels.h"

static void compress(uint32_t *state, const uint8_t *blocks, size_t count)
{
	SHA256_CTX context;

	SHA256_Init(&context);
	memcpy(context.h, state, sizeof context.h);
	SHA256_Update(&context, blocks, count * SV_SHA256_BLOCK);
	memcpy(state, context.h, sizeof context.h);
	sv_wipe(context.h, sizeof context.h);
}

const struct sv_sha256_kernel sv_sha256_openssl = {
	{ .name = "openssl", .by_name_only = true },
	.compress = compress,
};
