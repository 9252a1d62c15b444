#include "crypto/gcm/kernels.h"

const struct sv_kernel *const sv_gcm_kernels[] = {
#if defined(__AARCH64EL__)
	&sv_gcm_armv8.base,
	&sv_gcm_neon.base,
#endif
#if defined(__x86_64__)
	&sv_gcm_avx512.base,
	&sv_gcm_vaes.base,
	&sv_gcm_aesni.base,
	&sv_gcm_avx2.base,
#endif
	&sv_gcm_portable.base,
	&sv_gcm_reference.base,
#if __STDC_HOSTED__
	&sv_gcm_openssl.base,
#endif
	NULL,
};

void sv_gcm_init(struct sv_gcm_key *key, const uint8_t secret[static SV_GCM_KEY])
{
	sv_gcm_init_with(key, sv_kernel_select(sv_gcm_kernels), secret);
}

void sv_gcm_init_with(struct sv_gcm_key *key, const struct sv_kernel *kernel,
                      const uint8_t secret[static SV_GCM_KEY])
{
	uint8_t hash_key[SV_AES_BLOCK] = { 0 };

	key->kernel = (const struct sv_gcm_kernel *)kernel;
	sv_aes_init_with(&key->aes, &key->kernel->aes->base, secret, SV_GCM_KEY);
	if (!key->kernel->prepare)
		return;
	sv_aes_encrypt_block(&key->aes, hash_key, hash_key);
	key->kernel->prepare(key, hash_key);
	sv_wipe(hash_key, sizeof hash_key);
}

void sv_gcm_wipe(struct sv_gcm_key *key)
{
	sv_wipe(key, sizeof *key);
}

void sv_gcm_seal(const struct sv_gcm_key *key, uint8_t *sealed, const uint8_t *plain, size_t len,
                 const uint8_t *header, size_t header_len, const uint8_t nonce[static SV_GCM_NONCE])
{
	key->kernel->seal(key, sealed, plain, len, header, header_len, nonce);
}

bool sv_gcm_open(const struct sv_gcm_key *key, uint8_t *plain, const uint8_t *sealed,
                 size_t sealed_len, const uint8_t *header, size_t header_len,
                 const uint8_t nonce[static SV_GCM_NONCE])
{
	if (sealed_len < SV_GCM_TAG)
		return false;
	return key->kernel->open(key, plain, sealed, sealed_len - SV_GCM_TAG, header, header_len,
	                         nonce);
}
