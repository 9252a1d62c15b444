#include "base/bytes.h"
#include "crypto/aes/kernels.h"

const struct sv_kernel *const sv_aes_kernels[] = {
#if defined(__AARCH64EL__)
	&sv_aes_armv8.base,
	&sv_aes_neon.base,
#endif
#if defined(__x86_64__)
	&sv_aes_avx512.base,
	&sv_aes_vaes.base,
	&sv_aes_aesni.base,
	&sv_aes_avx2.base,
#endif
	&sv_aes_portable.base,
#if SV_AES_HAS_VECTORS
	&sv_aes_scalar.base,
#endif
#if SV_AES_HAS_SAME_M4
	&sv_aes_same_m4.base,
#endif
	&sv_aes_same.base,
	&sv_aes_table.base,
	&sv_aes_reference.base,
#if __STDC_HOSTED__
	&sv_aes_openssl.base,
#endif
	NULL,
};

static const uint8_t zero_iv[SV_AES_BLOCK];

void sv_aes_init(struct sv_aes_key *key, const uint8_t *secret, size_t secret_len)
{
	sv_aes_init_with(key, sv_kernel_select(sv_aes_kernels), secret, secret_len);
}

void sv_aes_init_with(struct sv_aes_key *key, const struct sv_kernel *kernel, const uint8_t *secret,
                      size_t secret_len)
{
	if (secret_len != 16 && secret_len != 24 && secret_len != 32)
		__builtin_trap();
	key->kernel = (const struct sv_aes_kernel *)kernel;
	key->rounds = (unsigned)secret_len / 4 + 6;
	key->kernel->expand(key, secret);
}

void sv_aes_wipe(struct sv_aes_key *key)
{
	sv_wipe(key, sizeof *key);
}

void sv_aes_encrypt_block(const struct sv_aes_key *key, uint8_t out[static SV_AES_BLOCK],
                          const uint8_t in[static SV_AES_BLOCK])
{
	key->kernel->cbc_encrypt(key, out, in, SV_AES_BLOCK, zero_iv);
}

void sv_aes_decrypt_block(const struct sv_aes_key *key, uint8_t out[static SV_AES_BLOCK],
                          const uint8_t in[static SV_AES_BLOCK])
{
	key->kernel->cbc_decrypt(key, out, in, SV_AES_BLOCK, zero_iv);
}

void sv_aes_cbc_encrypt(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                        const uint8_t iv[static SV_AES_BLOCK])
{
	key->kernel->cbc_encrypt(key, out, in, len - len % SV_AES_BLOCK, iv);
}

void sv_aes_cbc_decrypt(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                        const uint8_t iv[static SV_AES_BLOCK])
{
	key->kernel->cbc_decrypt(key, out, in, len - len % SV_AES_BLOCK, iv);
}

static uint64_t bytes_before_carry(const uint8_t *counter)
{
	return (((uint64_t)1 << 32) - sv_load_be32(counter + 12)) * SV_AES_BLOCK;
}

/* Kernels count in 32 bits, so the rare carry beyond them is made here. */
__attribute__((noinline)) static void ctr_with_carries(const struct sv_aes_key *key, uint8_t *out,
                                                       const uint8_t *in, size_t len,
                                                       const uint8_t *first)
{
	uint8_t counter[SV_AES_BLOCK];

	__builtin_memcpy(counter, first, sizeof counter);
	for (size_t done = 0, step; done < len; done += step) {
		step = (size_t)SV_MIN(len - done, bytes_before_carry(counter));
		key->kernel->ctr(key, out + done, in + done, step, counter);
		sv_store_be32(counter + 12, 0);
		for (size_t i = 12; i-- && !++counter[i];)
			continue;
	}
}

void sv_aes_ctr(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t len,
                const uint8_t counter[static SV_AES_BLOCK])
{
	if (len <= bytes_before_carry(counter))
		key->kernel->ctr(key, out, in, len, counter);
	else
		ctr_with_carries(key, out, in, len, counter);
}

void sv_aes_eea2(const struct sv_aes_key *key, uint8_t *out, const uint8_t *in, size_t bits,
                 uint32_t count, unsigned bearer, unsigned direction)
{
	uint64_t half;

	sv_store_be64((uint8_t *)&half,
	              (uint64_t)count << 32 | (bearer & 31) << 27 | (direction & 1) << 26);
	/* Written in one piece, since a kernel's wide load would stall on two. */
	uint64_t __attribute__((vector_size(SV_AES_BLOCK))) counter = { half, 0 };

	sv_aes_ctr(key, out, in, bits / 8 + (bits % 8 != 0), (const uint8_t *)&counter);
	if (bits % 8)
		out[bits / 8] &= (uint8_t)(0xff00 >> bits % 8);
}
