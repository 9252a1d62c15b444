#include "crypto/speedy/speedy.h"

#include "crypto/speedy/kernels.h"

const struct sv_kernel *const sv_speedy_kernels[] = {
#if defined(__x86_64__)
	&sv_speedy_avx2.base,
#endif
	&sv_speedy_portable.base,
	&sv_speedy_reference.base,
	NULL,
};

void sv_speedy_init(struct sv_speedy *key, const uint8_t secret[static SV_SPEEDY_KEY],
                    unsigned rounds)
{
	sv_speedy_init_with(key, sv_kernel_select(sv_speedy_kernels), secret, rounds);
}

void sv_speedy_init_with(struct sv_speedy *key, const struct sv_kernel *kernel,
                         const uint8_t secret[static SV_SPEEDY_KEY], unsigned rounds)
{
	if (rounds < SV_SPEEDY_ROUNDS_MIN || rounds > SV_SPEEDY_ROUNDS_MAX)
		__builtin_trap();
	key->kernel = (const struct sv_speedy_kernel *)kernel;
	key->rounds = rounds;
	key->kernel->expand(key, secret);
}

void sv_speedy_encrypt(const struct sv_speedy *key, uint8_t *out, const uint8_t *in, size_t blocks)
{
	key->kernel->encrypt(key, out, in, blocks);
}

void sv_speedy_decrypt(const struct sv_speedy *key, uint8_t *out, const uint8_t *in, size_t blocks)
{
	key->kernel->decrypt(key, out, in, blocks);
}

void sv_speedy_ctr(const struct sv_speedy *key, const uint8_t nonce[static SV_SPEEDY_NONCE],
                   uint8_t *out, const uint8_t *in, size_t len)
{
	key->kernel->ctr(key, nonce, out, in, len);
}
