#include "crypto/suite.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "base/bytes.h"

enum {
	MAC_KEY_AT = 32,
	IV_KEY_AT = 64,
	MAC_KEY = 32,
	AES_128_KEY = 16,
	AES_256_KEY = 32
};

const struct sv_suite sv_suites[SV_SUITE_COUNT] = {
	{ .name = "aes-256-gcm", .id = SV_SUITE_AES_256_GCM },
	{ .name = "aes-128-cbc", .id = SV_SUITE_AES_128_CBC },
	{ .name = "aes-128-ctr", .id = SV_SUITE_AES_128_CTR },
	{ .name = "speedy-7-192", .id = SV_SUITE_SPEEDY_7_192, .study = true },
	{ .name = "ntru", .id = SV_SUITE_NTRU, .calls_only = true },
	{ .name = "rsa-2048", .id = SV_SUITE_RSA_2048, .calls_only = true },
	{ .name = "rsa-1024", .id = SV_SUITE_RSA_1024, .calls_only = true, .study = true },
};

const struct sv_suite *sv_suite_named(const char *name, struct sv_error *err)
{
	char names[SV_SUITE_COUNT * 16];
	size_t len = 0;

	if (!name)
		return SV_SUITE_DEFAULT;
	for (size_t i = 0; i < SV_SUITE_COUNT; i++) {
		if (strcmp(sv_suites[i].name, name) == 0)
			return &sv_suites[i];
		len += (size_t)snprintf(names + len, sizeof names - len, "%s%s", i ? ", " : "",
		                        sv_suites[i].name);
	}
	sv_error_set(err, SV_EXIT_USAGE, "", "there is no cipher \"%s\"", name);
	sv_error_advise(err, "choose one of %s", names);
	return NULL;
}

const struct sv_suite *sv_suite_with_id(unsigned id)
{
	for (size_t i = 0; i < SV_SUITE_COUNT; i++)
		if (sv_suites[i].id == id)
			return &sv_suites[i];
	return NULL;
}

void sv_suite_key_init(struct sv_suite_key *key, const struct sv_suite *suite,
                       const uint8_t material[static SV_SUITE_KEY_MATERIAL])
{
	key->suite = suite;
	if (suite->id == SV_SUITE_AES_256_GCM) {
		sv_gcm_init(&key->gcm, material);
		return;
	}
	if (suite->id == SV_SUITE_SPEEDY_7_192)
		sv_speedy_init(&key->speedy, material, 7);
	else
		sv_aes_init(&key->aes, material, suite->calls_only ? AES_256_KEY : AES_128_KEY);
	if (suite->id == SV_SUITE_AES_128_CBC)
		sv_aes_init(&key->iv, material + IV_KEY_AT, AES_128_KEY);
	sv_hmac_key_init(&key->mac, material + MAC_KEY_AT, MAC_KEY);
}

size_t sv_suite_sealed_size(const struct sv_suite *suite, size_t len)
{
	if (suite->id == SV_SUITE_AES_128_CBC)
		len += SV_AES_BLOCK - len % SV_AES_BLOCK;
	return len + SV_SUITE_TAG;
}

/* The counter fills the first half of the block and the position within the message the second,
 * so no two messages share key stream. Below 2^32 it is 128-EEA2's COUNT, on bearer 0, uplink. */
static void counter_block(uint8_t block[static SV_AES_BLOCK], uint64_t counter)
{
	sv_store_be32(block, (uint32_t)counter);
	sv_store_be32(block + 4, (uint32_t)(counter >> 32));
	sv_store_be64(block + 8, 0);
}

void sv_suite_xor(const struct sv_suite_key *key, uint64_t counter, uint8_t *data, size_t len)
{
	uint8_t block[SV_AES_BLOCK];

	counter_block(block, counter);
	if (key->suite->id == SV_SUITE_SPEEDY_7_192)
		sv_speedy_ctr(&key->speedy, block, data, data, len);
	else
		sv_aes_ctr(&key->aes, data, data, len, block);
}

static void compute_tag(uint8_t tag[static SV_SUITE_TAG], const struct sv_suite_key *key,
                        uint64_t counter, const uint8_t *header, size_t header_len,
                        const uint8_t *data, size_t len)
{
	uint8_t preamble[12], mac[SV_SHA256_LEN];
	struct sv_hmac hmac;

	sv_store_be64(preamble, counter);
	sv_store_be32(preamble + 8, (uint32_t)header_len);
	sv_hmac_init(&hmac, &key->mac);
	sv_hmac_update(&hmac, preamble, sizeof preamble);
	sv_hmac_update(&hmac, header, header_len);
	sv_hmac_update(&hmac, data, len);
	sv_hmac_final(&hmac, mac);
	memcpy(tag, mac, SV_SUITE_TAG);
	sv_wipe(mac, sizeof mac);
}

void sv_suite_append_tag(const struct sv_suite_key *key, uint64_t counter, const uint8_t *header,
                         size_t header_len, uint8_t *data, size_t len)
{
	compute_tag(data + len, key, counter, header, header_len, data, len);
}

bool sv_suite_check_tag(const struct sv_suite_key *key, uint64_t counter, const uint8_t *header,
                        size_t header_len, const uint8_t *data, size_t sealed_len)
{
	uint8_t expected[SV_SUITE_TAG];

	if (sealed_len < SV_SUITE_TAG)
		return false;
	size_t len = sealed_len - SV_SUITE_TAG;
	compute_tag(expected, key, counter, header, header_len, data, len);
	bool authentic = sodium_memcmp(expected, data + len, SV_SUITE_TAG) == 0;
	sv_wipe(expected, sizeof expected);
	return authentic;
}

static void cbc_iv(uint8_t iv[static SV_AES_BLOCK], const struct sv_suite_key *key,
                   uint64_t counter)
{
	counter_block(iv, counter);
	sv_aes_encrypt_block(&key->iv, iv, iv);
}

static size_t cbc_encrypt(const struct sv_suite_key *key, uint64_t counter, uint8_t *data,
                          size_t len)
{
	size_t padding = SV_AES_BLOCK - len % SV_AES_BLOCK;
	uint8_t iv[SV_AES_BLOCK];

	memset(data + len, (int)padding, padding);
	cbc_iv(iv, key, counter);
	sv_aes_cbc_encrypt(&key->aes, data, data, len + padding, iv);
	return len + padding;
}

/* Runs only on authentic data, so the padding is no oracle. */
static bool cbc_decrypt(const struct sv_suite_key *key, uint64_t counter, uint8_t *data,
                        size_t *len)
{
	uint8_t iv[SV_AES_BLOCK];

	if (*len == 0 || *len % SV_AES_BLOCK != 0)
		return false;
	cbc_iv(iv, key, counter);
	sv_aes_cbc_decrypt(&key->aes, data, data, *len, iv);

	size_t padding = data[*len - 1];
	if (padding == 0 || padding > SV_AES_BLOCK) {
		sv_wipe(data, *len);
		return false;
	}
	*len -= padding;
	return true;
}

static void gcm_nonce(uint8_t nonce[static SV_GCM_NONCE], uint64_t counter)
{
	/* In the pieces that a kernel loads, or it would stall on them. */
	sv_store_be64(nonce, counter >> 32);
	sv_store_be32(nonce + 8, (uint32_t)counter);
}

size_t sv_suite_seal(const struct sv_suite_key *key, uint64_t counter, const uint8_t *header,
                     size_t header_len, uint8_t *data, size_t len)
{
	uint8_t nonce[SV_GCM_NONCE];

	if (key->suite->id == SV_SUITE_AES_256_GCM) {
		gcm_nonce(nonce, counter);
		sv_gcm_seal(&key->gcm, data, data, len, header, header_len, nonce);
		return len + SV_SUITE_TAG;
	}
	if (key->suite->id == SV_SUITE_AES_128_CBC)
		len = cbc_encrypt(key, counter, data, len);
	else
		sv_suite_xor(key, counter, data, len);
	sv_suite_append_tag(key, counter, header, header_len, data, len);
	return len + SV_SUITE_TAG;
}

bool sv_suite_open(const struct sv_suite_key *key, uint64_t counter, const uint8_t *header,
                   size_t header_len, uint8_t *data, size_t sealed_len, size_t *len)
{
	uint8_t nonce[SV_GCM_NONCE];

	if (sealed_len < SV_SUITE_TAG)
		return false;
	*len = sealed_len - SV_SUITE_TAG;
	if (key->suite->id == SV_SUITE_AES_256_GCM) {
		gcm_nonce(nonce, counter);
		return sv_gcm_open(&key->gcm, data, data, sealed_len, header, header_len, nonce);
	}
	if (!sv_suite_check_tag(key, counter, header, header_len, data, sealed_len))
		return false;
	if (key->suite->id == SV_SUITE_AES_128_CBC)
		return cbc_decrypt(key, counter, data, len);
	sv_suite_xor(key, counter, data, *len);
	return true;
}
