#include "crypto/sha256/hkdf.h"

void sv_hkdf_extract(uint8_t key[static SV_SHA256_LEN], const void *salt, size_t salt_len,
                     const void *secret, size_t secret_len)
{
	sv_hmac(key, salt, salt_len, secret, secret_len);
}

void sv_hkdf_expand(void *out, size_t out_len, const uint8_t key[static SV_SHA256_LEN],
                    const void *info, size_t info_len)
{
	struct sv_hmac_key hmac_key;
	uint8_t block[SV_SHA256_LEN] = { 0 }, number = 1;

	if (out_len > SV_HKDF_MAX)
		__builtin_trap();
	sv_hmac_key_init(&hmac_key, key, SV_SHA256_LEN);
	for (size_t at = 0; at < out_len; at += sizeof block, number++) {
		struct sv_hmac hmac;

		sv_hmac_init(&hmac, &hmac_key);
		sv_hmac_update(&hmac, block, at ? sizeof block : 0);
		sv_hmac_update(&hmac, info, info_len);
		sv_hmac_update(&hmac, &number, 1);
		sv_hmac_final(&hmac, block);
		__builtin_memcpy((uint8_t *)out + at, block, SV_MIN(out_len - at, sizeof block));
	}
	sv_wipe(block, sizeof block);
	sv_hmac_key_wipe(&hmac_key);
}

void sv_hkdf(void *out, size_t out_len, const void *salt, size_t salt_len, const void *secret,
             size_t secret_len, const void *info, size_t info_len)
{
	uint8_t key[SV_SHA256_LEN];

	sv_hkdf_extract(key, salt, salt_len, secret, secret_len);
	sv_hkdf_expand(out, out_len, key, info, info_len);
	sv_wipe(key, sizeof key);
}
